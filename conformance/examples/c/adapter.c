/* Answers the requests of docs/adapters.md with the codec of rcfc.h.
 *
 *     cc -std=c99 -O2 *.c -o adapter
 *     rcfc-conform run -- ./adapter
 *
 * Given a file that holds one request, it prints the pipe's reply to that request and exits.
 */
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

static void answer_hello(const char *request)
{
    (void)request;
    printf(",\"name\":\"rcfc-c99\",\"version\":\"1\",\"stages\":true,\"profiles\":["
           "\"signature-encoder\",\"signature-decoder\",\"matcher\",\"residual\","
           "\"query\",\"weighted-matcher\"]");
}

static void dispatch(const char *request)
{
    static const struct {
        const char *name;
        void (*run)(const char *request);
    } operations[] = {
        {"hello", answer_hello},
        {"encode", answer_encode},
        {"decode", answer_decode},
        {"score", answer_score},
        {"rank", answer_rank},
        {"weighted-score", answer_weighted_score},
        {"make-residual", answer_make_residual},
        {"apply-residual", answer_apply_residual},
        {"encode-query", answer_encode_query},
        {"decode-query", answer_decode_query},
        {"make-coded", answer_make_coded},
        {"apply-coded", answer_apply_coded},
    };
    const char *op = json_member(request, "op");
    for (size_t n = 0; n < sizeof operations / sizeof operations[0]; n++) {
        if (json_equals(op, operations[n].name)) {
            operations[n].run(request);
            return;
        }
    }
    refuse("unsupported", "unknown op");
}

static bool complain(const char *message)
{
    fprintf(stderr, "adapter: %s\n", message);
    return false;
}

static bool answer(const char *text)
{
    const char *request = json_root(text);
    const char *id = json_member(request, "id");
    if (id == NULL)
        return complain("a request must be a JSON object with an id");

    printf("{\"id\":");
    fwrite(id, 1, (size_t)(json_end(id) - id), stdout);
    dispatch(request);
    printf("}\n");
    return fflush(stdout) == 0 || complain("cannot write the reply");
}

static bool answer_file(const char *path)
{
    size_t size;
    char *text = read_file(path, &size);
    const bool ok = text != NULL ? answer(text) : complain("cannot read the request");
    free(text);
    return ok;
}

static bool answer_lines(FILE *input)
{
    bool ok = true;
    while (ok && !feof(input)) {
        size_t size;
        char *line = read_until(input, '\n', &size);
        ok = line != NULL ? size == 0 || answer(line) : complain("cannot read a request");
        free(line);
    }
    return ok;
}

int main(int argc, char **argv)
{
    bool ok;
    if (argc <= 1)
        ok = answer_lines(stdin);
    else if (argc == 2)
        ok = answer_file(argv[1]);
    else
        ok = complain("usage: adapter [REQUEST_FILE]");
    free(model.path);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
