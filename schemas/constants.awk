# Prints the numbers of .proto files as C constants, for code that reads or writes them in place.
# The field `pid` of the message ProcessTree.Process becomes PROCESS_TREE_PROCESS_PID.
function constant(name) {
    gsub(/[A-Z][a-z]/, "_&", name)
    sub(/^_/, "", name)
    return toupper(name)
}

BEGIN { print "#pragma once\nenum {" }
END { print "};" }
{ sub(/\/\/.*/, "") }
$1 == "message" { prefix[depth + 1] = prefix[depth] constant($2) "_"; depth++ }
$1 == "enum" { prefix[depth + 1] = prefix[depth]; depth++ }
depth && match($0, /[A-Za-z0-9_]+ = [0-9]+/) { print "    " prefix[depth] toupper(substr($0, RSTART, RLENGTH)) "," }
/}/ { depth-- }
