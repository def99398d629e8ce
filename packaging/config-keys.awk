# Makes the list of keys in probesd-config(5) from session.schema.json, which has one value on each
# line. The schema is in the tree, so this works where the programs that were built cannot run.

function unquoted(text) {
    sub(/,$/, "", text)
    gsub(/^"|"$/, "", text)
    gsub(/\\"/, "\"", text)
    return text
}

function escaped(text) {
    gsub(/-/, "\\-", text)
    return "\\&" text
}

# Sets `owner` to the innermost key around this line, as SOURCE:a.b, and `within` to the schema's
# words from there on.
function find_owner(    i, path, source) {
    source = opened[1] == "definitions" ? opened[2] : ""
    within = path = ""
    for (i = source ? 3 : 1; i < depth; i++) {
        if (opened[i] == "properties" && i + 1 < depth) {
            path = path (path ? "." : "") opened[++i]
            within = ""
        } else {
            within = within "/" opened[i]
        }
    }
    owner = source ":" path
}

function print_key(key, path,    kind) {
    kind = key in choices ? choices[key] : type[key] ? type[key] : "object"
    if (choice_count[key] > MAX_CHOICES)
        kind = "a name that probesd --list-plugins prints"
    printf ".TP\n.B %s\n", path
    if (description[key])
        print escaped(description[key]) "."
    print escaped("[" (is_list[key] ? "list: " : "") kind \
                  (key in fallback ? "; by default " fallback[key] : "") "]")
}

# Leaves out what is refused or ignored, and the keys that every source has.
function print_keys(source,    i, key, path, skipped) {
    for (i = 1; i <= key_count; i++) {
        key = keys[i]
        path = substr(key, length(source) + 2)
        if (index(key, source ":") != 1 || !path || key in is_alias ||
            (skipped && index(path, skipped) == 1) ||
            (source ? path ~ /^(name|target_buffer.*)$/ : path ~ /^data_sources\./))
            continue
        if (description[key] ~ /^(Not supported|No effect)/)
            skipped = path "."
        else
            print_key(key, path)
    }
}

BEGIN { MAX_CHOICES = 20 }

{
    depth = (match($0, /[^ ]/) - 1) / 2
    value = substr($0, RSTART)
    word = ""
    if (match(value, /^"[^"]*": /)) {
        word = substr(value, 2, RLENGTH - 4)
        value = substr(value, RLENGTH + 1)
    }
    opened[depth] = word
    find_owner()
    if (!(owner in is_seen)) {
        is_seen[owner]
        keys[++key_count] = owner
    }
    if (value ~ /^[][{}]/)
        next
    value = unquoted(value)
    place = within "/" word
    if (place == "/$ref")
        is_alias[owner]
    else if (place == "/description")
        description[owner] = value
    else if (place == "/default")
        fallback[owner] = value
    else if (place == "/type" && value == "array")
        is_list[owner] = 1
    else if (place ~ /^(\/items)?\/type\/?$/ && !type[owner])
        type[owner] = value
    else if (place ~ /^(\/items)?\/anyOf\/\/enum\/$/ && value !~ /^-?[0-9]+$/) {
        choices[owner] = choices[owner] (choice_count[owner] ? ", " : "") value
        choice_count[owner]++
    }
}

END {
    print ".SS The session"
    print_keys("")
    for (k = 1; k <= key_count; k++) {
        if (keys[k] ~ /.:$/) {
            name = substr(keys[k], 1, length(keys[k]) - 1)
            printf ".SS %s\n%s.\n", name, escaped(description[keys[k]])
            print_keys(name)
        }
    }
}
