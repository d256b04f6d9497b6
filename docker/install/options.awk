# Turns the output of `hinged --help` into the entries of the manual page's OPTIONS.
function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text
}

# A flag and its placeholder. The help follows after two spaces or more, or on the next line.
/^  --/ {
    match($0, /--[^ ]+( [A-Z][^ ]*| [^ ]*\|[^ ]*| --[^ ]+)?/)
    split(substr($0, RSTART, RLENGTH), words, " ")
    $0 = "   " substr($0, RSTART + RLENGTH)
    print ".TP"
    print "\\fB" roff(words[1]) "\\fR" (words[2] == "" ? "" : " \\fI" roff(words[2]) "\\fR")
}

/^   +[^ ]/ {
    sub(/^ +/, "")
    print "\\&" roff($0)
}
