#include <signal.h>
#include <string.h>

#include "arguments.h"
#include "heap.h"
#include "help.h"
#include "suggest.h"
#include "terminal.h"

static const Command *const commands[] = {&sync_command, &peek_command, NULL};

static SiltRequest *_Atomic running_request;

static void cancel_request(int signal_number) {
    (void)signal_number;
    SiltRequest *request = running_request;
    if (request) silt_request_cancel(request);
}

/* The handler serves once, so a second Ctrl-C ends the program at once. That is safe too. */
static void cancel_on_signals(SiltRequest *request) {
    running_request = request;
    struct sigaction action = {.sa_handler = cancel_request, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static ExitStatus fail(SiltStatus status, const SiltError *error) {
    terminal_show_error(error);
    return status == SILT_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

static ExitStatus run_command(const Command *command, char **words) {
    Arguments arguments = {0};
    SiltError error = {0};
    ExitStatus exit_status = EXIT_DONE;
    SiltStatus status = silt_request_open(command->id, &arguments.request, &error);
    if (status == SILT_OK) status = arguments_read(command, words, &arguments, &error);
    if (arguments.help) {
        help_show_command(command);
        status = SILT_OK;
    } else if (status == SILT_OK) {
        cancel_on_signals(arguments.request);
        status = command->run(&arguments, &exit_status, &error);
        running_request = NULL;
    }
    silt_request_close(arguments.request);
    if (status == SILT_OK) return exit_status;
    if (status == SILT_USAGE && !error.hint[0])
        snprintf(error.hint, sizeof error.hint, "See silt %s --help.", command->name);
    if (arguments.json) terminal_show_json(silt_error_json(status, &error));
    return fail(status, &error);
}

static ExitStatus refuse_command(const char *word) {
    SiltError error;
    usage_error(&error, word[0] == '-' ? "expected a command, not the option %s" : "unknown command \"%s\"", word);
    Suggestion suggestion = {word};
    for (size_t i = 0; commands[i]; i++) suggestion_offer(&suggestion, commands[i]->name, strlen(commands[i]->name));
    suggestion_offer(&suggestion, "--help", strlen("--help"));
    suggestion_offer(&suggestion, "--version", strlen("--version"));
    if (suggestion.best[0])
        snprintf(error.hint, sizeof error.hint, "Did you mean silt %s?", suggestion.best);
    else
        snprintf(error.hint, sizeof error.hint, "See silt --help.");
    return fail(SILT_USAGE, &error);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static ExitStatus run_program(char **words) {
    if (!words[0]) {
        help_show_program(stderr, commands);
        return EXIT_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("silt %s\n", silt_version());
        return EXIT_DONE;
    }
    bool wants_help = asks_for_help(words[0]);
    const char *name = words[wants_help];
    if (!name) {
        help_show_program(stdout, commands);
        return EXIT_DONE;
    }
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return run_command(commands[i], wants_help ? (char *[]){"--help", NULL} : words + 1);
    return refuse_command(name);
}

int main(int count, char **words) {
    heap_set_up();
    terminal_set_up();
    /* Both become failed writes, which are reported. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    ExitStatus exit_status = run_program(words + (count > 0));
    int failure = terminal_flush();
    if (!failure) return (int)exit_status;
    SiltError error = {0};
    snprintf(error.message, sizeof error.message, "cannot write to standard output: %s", strerror(failure));
    return (int)fail(SILT_IO, &error);
}
