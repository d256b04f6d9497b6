# Answers at /v2/models/wine/infer, from the exported file in that folder of the claim "models".
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: wine
spec:
  predictor:
    model:
      modelFormat: {name: hinged}
      protocolVersion: v2
      storageUri: pvc://models/wine
