package io.github.redislock.internal.recipe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** A process's standing for leadership, on a thread of its own. It stops with the application, and starts again with it. */
@RequiredArgsConstructor
abstract class Campaign {

    private final String threadName;
    final BiFunction<String, Runnable, Thread> threads;
    private final Consumer<Campaign> onClose;

    /** The thread that stands now. One that finds another here, or none, has been withdrawn. */
    @GuardedBy("this")
    private @Nullable Thread standing;

    @GuardedBy("this")
    private boolean closed;

    /** Runs for as long as {@link #isStanding}. */
    abstract void keepStanding();

    /** Ends its terms, and returns any further threads that must now end. Called with the monitor held. */
    abstract List<Thread> endTerms();

    public final void close() {
        synchronized (this) {
            closed = true;
        }
        onClose.accept(this);
        Candidacies.awaitEnd(withdraw());
    }

    final synchronized void stand() {
        if (standing == null && !closed) {
            Thread thread = threads.apply(threadName, this::keepStanding);
            standing = thread;
            thread.start();
        }
    }

    /** Interrupts the work, and returns the threads that must now end. */
    final synchronized List<Thread> withdraw() {
        List<Thread> ending = new ArrayList<>(endTerms());
        if (standing != null) {
            standing.interrupt();
            ending.add(standing);
        }
        standing = null;
        return ending;
    }

    final synchronized boolean isStanding() {
        return standing == Thread.currentThread();
    }
}
