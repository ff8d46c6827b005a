package io.github.redislock.testkit;

/** Freezes and thaws a process that a test started. */
final class Signals {

    private Signals() {}

    static void send(String name, Process process) {
        Io.get(() -> new ProcessBuilder("sh", "-c", "kill -s $0 $1", name, Long.toString(process.pid()))
                .start()
                .waitFor());
    }
}
