# Prints the lines of ftrace-events.txt as initializers of struct typed_event.
!/^#/ {
    split($1, event, "/")
    printf "{\"%s\", \"%s\", %d, %d, %s", event[1], event[2], $2, NF - 2, (NF > 2 ? "(const struct typed_field[]){" : "NULL")
    for (i = 3; i <= NF; i++) {
        kind = split($i, field, /[=:]/) > 2 ? toupper(field[3]) : "NUMBER"
        printf "{\"%s\", %d, TYPED_%s, %d}%s", field[1], field[2], kind, ($i ~ /!/), (i < NF ? ", " : "}")
    }
    print "},"
}
