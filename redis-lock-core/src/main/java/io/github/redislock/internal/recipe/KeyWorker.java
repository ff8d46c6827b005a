package io.github.redislock.internal.recipe;

import io.github.redislock.LockHandle;
import io.github.redislock.LockedAction;
import java.util.function.BiFunction;
import lombok.extern.slf4j.Slf4j;

/** Runs the work for one key on a thread of its own, again and again while its term lasts. It then releases the key. */
@Slf4j
final class KeyWorker {

    final Thread thread;
    private final Term term;

    KeyWorker(LockHandle handle, LockedAction<?> work, BiFunction<String, Runnable, Thread> threads, Runnable onEnd) {
        this.term = new Term(handle, threads);
        this.thread = threads.apply("redis-lock-leader-" + handle.key(), () -> {
            handle.onLost(Thread.currentThread()::interrupt);
            keepServing(work);
            onEnd.run();
            Membership.drop(handle);
        });
    }

    boolean isLeading() {
        return term.isHeld();
    }

    void stop() {
        term.withdraw();
        thread.interrupt();
    }

    private void keepServing(LockedAction<?> work) {
        while (term.isHeld()) {
            Throwable failure = term.serve(work);
            if (term.isHeld()) {
                if (failure != null) {
                    log.error("Leading '{}' failed. This process will try again", term.key(), failure);
                }
                Term.rest(failure == null ? Term.PAUSE_MILLIS : Term.PAUSE_AFTER_FAILURE_MILLIS);
            }
        }
    }
}
