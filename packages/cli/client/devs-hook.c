/* `devs-hook AGENT` does what `devs hook AGENT` does, without starting Python while a resident recorder answers.
 *
 * It passes bytes and holds no rule about them. On any trouble it becomes the `devs` that is beside it, with the same
 * input, key and time. devs/core/client/protocol.py describes the messages, and a test holds these constants to it.
 */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define VERSION "1"
#define HEARTBEAT '.'
#define ANSWER '='
#define SILENCE_MS 1500
#define MAX_MS 24000
#define INPUT_WAIT_MS 2000
#define MAX_MESSAGE_INPUT (4 << 20)
#define MAX_INPUT (256 << 20)
#define MAX_ANSWER (16 << 20)
#define CHUNK (64 << 10)
#define MAX_PATH 4096

static const char *const SHARED_VARIABLES[] = {
    "DEVS_", "XDG_", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "HOME=", "PATH=", NULL,
};

extern char **environ;

typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

typedef struct {
    char *agent;
    char program[MAX_PATH], key[33], time[32];
    Buffer input;
} Delivery;

typedef enum { ANSWERED, DECLINED, STUCK } Outcome;

/* Returns the free space at the buffer's end, which is at least `size` bytes. */
static char *reserve(Buffer *buffer, size_t size) {
    if (!buffer->data || buffer->capacity - buffer->size < size) {
        buffer->capacity = 2 * buffer->size + size + 1024;
        if (!(buffer->data = realloc(buffer->data, buffer->capacity))) _exit(1);
    }
    return buffer->data + buffer->size;
}

static void append(Buffer *buffer, const void *data, size_t size) {
    if (size) memcpy(reserve(buffer, size), data, size);
    buffer->size += size;
}

static void put_length(char *to, size_t length) {
    for (int i = 0; i < 4; i++) to[i] = (char)(length >> (24 - 8 * i));
}

static size_t get_length(const char *from) {
    size_t length = 0;
    for (int i = 0; i < 4; i++) length = length << 8 | (unsigned char)from[i];
    return length;
}

static void add_field(Buffer *message, const char *data, size_t size) {
    char length[4];
    put_length(length, size);
    append(message, length, 4);
    append(message, data, size);
}

static void add_text(Buffer *message, const char *text) { add_field(message, text, strlen(text)); }

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The events that came in time, or 0. */
static short wait_for(int descriptor, short events, int ms) {
    struct pollfd one = {descriptor, events, 0};
    int ready;
    while ((ready = poll(&one, 1, ms)) < 0 && errno == EINTR) {}
    return ready > 0 ? one.revents : 0;
}

static bool is_passing(ssize_t result) { return result < 0 && (errno == EINTR || errno == EAGAIN); }

/* False at the end, or on an error. */
static bool read_some(int descriptor, Buffer *buffer) {
    ssize_t size = read(descriptor, reserve(buffer, CHUNK), CHUNK);
    if (size > 0) buffer->size += (size_t)size;
    return size > 0 || is_passing(size);
}

static void write_all(int descriptor, const char *data, size_t size) {
    while (size) {
        ssize_t written = write(descriptor, data, size);
        if (written > 0) {
            data += written;
            size -= (size_t)written;
        } else if (!is_passing(written) || !wait_for(descriptor, POLLOUT, MAX_MS)) {
            return;
        }
    }
}

static bool make_key(char *key) {
    unsigned char random[16];
    int source = open("/dev/urandom", O_RDONLY);
    bool is_read = read(source, random, sizeof random) == (ssize_t)sizeof random;
    close(source);
    for (size_t i = 0; is_read && i < sizeof random; i++) snprintf(key + 2 * i, 3, "%02x", random[i]);
    return is_read;
}

/* Connects to the resident of the nearest folder that has one. The resident checks that the input is meant for it. */
static int connect_nearest(struct sockaddr_un *address) {
    char sockets[32], folder[MAX_PATH];
    struct stat status;
    snprintf(sockets, sizeof sockets, "/tmp/devs-%lu", (unsigned long)geteuid());
    if (lstat(sockets, &status) || status.st_uid != geteuid() || (status.st_mode & 0170077) != 0040000) return -1;
    if (!getcwd(folder, sizeof folder)) return -1;
    for (char *end; stat(folder, &status) == 0 && (end = strrchr(folder, '/')); *end = '\0') {
        int connection = socket(AF_UNIX, SOCK_STREAM, 0);
        snprintf(address->sun_path, sizeof address->sun_path, "%s/%llx-%llx", sockets,
                 (unsigned long long)status.st_dev, (unsigned long long)status.st_ino);
        fcntl(connection, F_SETFL, O_NONBLOCK);
        if (connect(connection, (struct sockaddr *)address, sizeof *address) == 0) return connection;
        close(connection);
    }
    return -1;
}

static void add_variables(Buffer *message) {
    Buffer shared = {0};
    for (char **variable = environ; *variable; variable++)
        for (const char *const *prefix = SHARED_VARIABLES; *prefix; prefix++)
            if (strncmp(*variable, *prefix, strlen(*prefix)) == 0) append(&shared, *variable, strlen(*variable) + 1);
    add_field(message, shared.data, shared.size);
    free(shared.data);
}

/* This process, its parent, and the agent's own word on which it is, such as CLAUDE_PID. */
static void add_processes(Buffer *message, const char *agent) {
    char name[64], text[96];
    snprintf(name, sizeof name, "%s_PID", agent);
    for (char *letter = name; *letter; letter++) *letter = (char)toupper((unsigned char)*letter);
    snprintf(text, sizeof text, "%ld %ld %.20s", (long)getpid(), (long)getppid(), getenv(name) ? getenv(name) : "");
    add_text(message, text);
}

static Buffer request_for(const Delivery *delivery) {
    Buffer message = {0};
    append(&message, "size", 4);
    add_text(&message, VERSION);
    add_text(&message, "relay");
    add_text(&message, delivery->program);
    add_variables(&message);
    add_text(&message, delivery->agent);
    add_text(&message, delivery->key);
    add_text(&message, delivery->time);
    add_processes(&message, delivery->agent);
    add_field(&message, delivery->input.data, delivery->input.size);
    put_length(message.data, message.size - 4);
    return message;
}

/* Both ways at once: a large request fills the socket while the resident is busy, and it still has a pulse. */
static Outcome exchange(int connection, const Buffer *request, Buffer *answer) {
    size_t sent = 0;
    for (int64_t give_up = now_ms() + MAX_MS; now_ms() < give_up;) {
        short ready = wait_for(connection, sent < request->size ? POLLIN | POLLOUT : POLLIN, SILENCE_MS);
        if (!ready) break;
        if (ready == POLLOUT) {
            ssize_t written = write(connection, request->data + sent, request->size - sent);
            if (written < 0 && !is_passing(written)) return DECLINED;
            if (written > 0) sent += (size_t)written;
            continue;
        }
        if (!read_some(connection, answer)) return DECLINED;
        size_t heartbeats = 0;
        while (heartbeats < answer->size && answer->data[heartbeats] == HEARTBEAT) heartbeats++;
        memmove(answer->data, answer->data + heartbeats, answer->size -= heartbeats);
        if (answer->size < 5) continue;
        size_t length = get_length(answer->data + 1);
        if (answer->data[0] != ANSWER || length < 4 || length > MAX_ANSWER) return DECLINED;
        if (answer->size < 5 + length) continue;
        if (get_length(answer->data + 5) != length - 4) return DECLINED;
        memmove(answer->data, answer->data + 9, answer->size = length - 4);
        return ANSWERED;
    }
    return STUCK;
}

/* Becomes `devs hook`. A child feeds it the input, which is never put on a disk. */
static void fall_back(Delivery *delivery, char *stuck_socket) {
    int ends[2];
    pid_t feeder;
    if (pipe(ends) || (feeder = fork()) < 0) return;
    if (feeder == 0) {
        for (int descriptor = 0; descriptor <= 2; descriptor++)
            if (descriptor != ends[1]) close(descriptor);
        close(ends[0]);
        write_all(ends[1], delivery->input.data, delivery->input.size);
        _exit(0);
    }
    close(ends[1]);
    if (ends[0] != 0 && (dup2(ends[0], 0) < 0 || close(ends[0]))) return;
    char *words[] = {delivery->program, "hook", delivery->agent, "--retry", delivery->key, delivery->time, stuck_socket, NULL};
    execvp(delivery->program, words);
}

/* A status other than 0 makes the hook's line go on to its next command. */
int main(int count, char **arguments) {
    static Delivery delivery;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timespec started;
    if (count != 2 || arguments[1][0] == '-') {
        fputs("usage: devs-hook AGENT < payload.json\nIt is a faster `devs hook`, which `devs connect` sets up.\n", stderr);
        return 1;
    }
    const char *slash = strrchr(arguments[0], '/');
    int folder = slash ? (int)(slash - arguments[0]) + 1 : 0;
    if (snprintf(delivery.program, MAX_PATH, "%.*sdevs", folder, arguments[0]) >= MAX_PATH) return 1;
    if (slash && access(delivery.program, X_OK)) return 1; /* now, while the line's next command can have the input */
    if (!make_key(delivery.key)) return 1;
    clock_gettime(CLOCK_REALTIME, &started);
    snprintf(delivery.time, sizeof delivery.time, "%lld.%06ld", (long long)started.tv_sec, started.tv_nsec / 1000);
    delivery.agent = arguments[1];
    signal(SIGPIPE, SIG_IGN);
    while (delivery.input.size < MAX_INPUT && wait_for(0, POLLIN, INPUT_WAIT_MS) && read_some(0, &delivery.input)) {}

    Outcome outcome = DECLINED;
    int connection = delivery.input.size <= MAX_MESSAGE_INPUT ? connect_nearest(&address) : -1;
    if (connection >= 0) {
        Buffer request = request_for(&delivery), reply = {0};
        outcome = exchange(connection, &request, &reply);
        close(connection);
        if (outcome == ANSWERED && reply.size) {
            append(&reply, "\n", 1);
            write_all(1, reply.data, reply.size);
        }
        free(request.data);
        free(reply.data);
    }
    if (outcome == ANSWERED) return 0;
    fall_back(&delivery, outcome == STUCK ? address.sun_path : NULL);
    return 1;
}
