/* Answers the requests of docs/adapters.md with the codec of rcfc.h and the headers that it names.
 *
 *     cc -std=c99 -O2 *.c -o adapter
 *     rcfc-conform run -- ./adapter
 *
 * With --no-stages it does not claim to report intermediate values, and each --model NAME adds a
 * model to those that its claim is limited to. Both change only its reply to hello.
 *
 * Given a file that holds one request, it prints the pipe's reply to that request and exits.
 */
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

/* What the command line says. */
static struct {
    bool no_stages;
    const char **models;
    size_t model_count; /* With none, the claim has no limit. */
    const char *request_file;
} options;

static void answer_hello(const char *request)
{
    (void)request;
    printf(",\"name\":\"rcfc-c99\",\"version\":\"1\",\"profiles\":["
           "\"signature-encoder\",\"signature-decoder\",\"matcher\",\"residual\","
           "\"query\",\"weighted-matcher\",\"picture-encoder\"]");
    if (!options.no_stages)
        printf(",\"stages\":true");
    if (options.model_count > 0) {
        printf(",\"models\":[");
        for (size_t n = 0; n < options.model_count; n++) {
            printf("%s", separator(n));
            print_string(options.models[n]);
        }
        printf("]");
    }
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
        {"extract", answer_extract},
        {"encode-picture", answer_encode_picture},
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

static bool read_options(int argc, char **argv)
{
    options.models = calloc((size_t)argc + 1, sizeof *options.models);
    if (options.models == NULL)
        return complain("out of memory");
    for (int n = 1; n < argc; n++) {
        if (strcmp(argv[n], "--no-stages") == 0)
            options.no_stages = true;
        else if (strcmp(argv[n], "--model") == 0 && n + 1 < argc && argv[n + 1][0] != '-')
            options.models[options.model_count++] = argv[++n];
        else if (argv[n][0] != '-' && options.request_file == NULL)
            options.request_file = argv[n];
        else
            return complain("usage: adapter [--no-stages] [--model NAME]... [REQUEST_FILE]");
    }
    return true;
}

int main(int argc, char **argv)
{
    bool ok = read_options(argc, argv);
    if (ok)
        ok = options.request_file != NULL ? answer_file(options.request_file) : answer_lines(stdin);
    free(options.models);
    free(model.path);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
