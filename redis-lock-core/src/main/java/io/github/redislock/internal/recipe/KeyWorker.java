package io.github.redislock.internal.recipe;

import io.github.redislock.LockHandle;
import io.github.redislock.LockedAction;
import java.util.function.BiFunction;
import lombok.extern.slf4j.Slf4j;

/** Runs the work for one key on a thread of its own, again and again until it is stopped. It then releases the key. */
@Slf4j
final class KeyWorker {

    final Thread thread;
    private final LockHandle handle;
    private final BiFunction<String, Runnable, Thread> threads;

    /** Each run has its own, so that its callbacks do not outlive it. */
    private volatile Term term;

    private volatile boolean stopped;

    KeyWorker(LockHandle handle, LockedAction<?> work, BiFunction<String, Runnable, Thread> threads, Runnable onEnd) {
        this.handle = handle;
        this.threads = threads;
        this.term = new Term(handle, threads);
        this.thread = threads.apply("redis-lock-leader-" + handle.key(), () -> {
            handle.onLost(this::stop);
            keepServing(work);
            onEnd.run();
            Membership.drop(handle);
        });
    }

    boolean isLeading() {
        return !stopped && handle.isHeld();
    }

    void stop() {
        stopped = true;
        term.end();
        thread.interrupt();
    }

    private void keepServing(LockedAction<?> work) {
        while (isLeading()) {
            Throwable failure = term.serve(work);
            if (isLeading()) {
                if (failure != null) {
                    log.error("Leading '{}' failed. This process will try again", handle.key(), failure);
                }
                Term.rest(failure == null ? Term.PAUSE_MILLIS : Term.PAUSE_AFTER_FAILURE_MILLIS);
                term = new Term(handle, threads);
            }
        }
    }
}
