"""The usual way to serve a scikit-learn model quickly: FastAPI, uvicorn and ONNX Runtime.

    fastapi_peer.py convert DATA.npz MODEL.onnx    fits a scaler and an RBF SVM, and saves them
    fastapi_peer.py serve MODEL.onnx FD            answers on the listening socket FD

Converting is a run of its own, so that the server's memory does not count scikit-learn. The server
has the settings that make it quickest: uvloop, httptools, no thread pools and no access log.
"""

import sys
from pathlib import Path

import numpy as np


def convert(data_path, model_path):
    from skl2onnx import to_onnx
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    data = np.load(data_path)
    model = make_pipeline(StandardScaler(), SVC()).fit(data["X"], data["y"])
    graph = to_onnx(model, data["X"][:1].astype(np.float32), options={SVC: {"zipmap": False}})
    Path(model_path).write_bytes(graph.SerializeToString())


def serve(model_path, descriptor):
    import socket

    import onnxruntime
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])
    app = FastAPI()

    class Rows(BaseModel):
        X: list[list[float]]

    @app.post("/predict")
    async def predict(rows: Rows):
        (labels,) = session.run(["label"], {"X": np.array(rows.X, np.float32)})
        return {"predictions": labels.tolist()}

    config = uvicorn.Config(app, loop="uvloop", http="httptools", access_log=False,
                            log_level="warning")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    {"convert": convert, "serve": serve}[sys.argv[1]](*sys.argv[2:])
