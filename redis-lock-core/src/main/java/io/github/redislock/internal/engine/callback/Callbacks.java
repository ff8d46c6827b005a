package io.github.redislock.internal.engine.callback;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.DataGuard;
import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockListener;
import io.github.redislock.LockListener.Outcome;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/**
 * Runs callers' code, and keeps its failures and delays away from the lock. A caller that blocks tells the listeners
 * on its own thread; everything else goes through a pool.
 */
@Slf4j
@RequiredArgsConstructor
public final class Callbacks {

    /** A wait that blocks its caller. */
    public interface Waiting<T, X extends Exception> {

        T await() throws X;
    }

    /** One wait, whose end has yet to be reported. */
    public static final class ObservedWait {

        private static final ObservedWait UNOBSERVED = new ObservedWait(List.of());

        private final List<Consumer<Outcome>> observers;

        private ObservedWait(List<Consumer<Outcome>> observers) {
            this.observers = observers;
        }

        public void ended(boolean acquired) {
            report(acquired ? Outcome.ACQUIRED : Outcome.BUSY);
        }

        public void failed(Throwable failure) {
            Throwable cause = Futures.cause(failure);
            if (cause instanceof CancellationException || cause instanceof InterruptedException) {
                report(Outcome.CANCELLED);
            } else if (cause instanceof LockBusyException) {
                report(Outcome.BUSY);
            } else {
                report(cause instanceof LockUnavailableException ? Outcome.UNAVAILABLE : Outcome.FAILED);
            }
        }

        private void report(Outcome outcome) {
            tell(observers, observer -> observer.accept(outcome));
        }
    }

    public final DataGuards data = new DataGuards();

    private final List<LockListener> listeners = new CopyOnWriteArrayList<>();

    /** Apart from the completions, so that a loss is never queued behind them. */
    private final Executor lossNotices;

    private final Executor completions;

    /** The causes of the recoveries that are going on. */
    @GuardedBy("this")
    private final Deque<String> recoveries = new ArrayDeque<>();

    /** It is told of the recoveries that are going on, since it will hear of their end. */
    public synchronized void add(LockListener listener) {
        if (listener instanceof DataGuard guard) {
            data.add(guard);
            return;
        }
        listeners.add(Limits.present("listener", listener));
        recoveries.forEach(cause -> tellLater(listener, added -> added.recoveryBegan(cause)));
    }

    public synchronized void recoveryBegan(String cause) {
        recoveries.add(cause);
        tellLater(listener -> listener.recoveryBegan(cause));
    }

    public synchronized void recoveryEnded(Duration length, List<LockAdmin.Party> absent) {
        recoveries.poll();
        tellLater(listener -> listener.recoveryEnded(length, absent));
    }

    public void noticeOfLoss(Runnable notice) {
        lossNotices.execute(notice);
    }

    /** Returns where callers' futures are completed. */
    public Executor completions() {
        return completions;
    }

    /** Waits on this thread, and reports how that ends. */
    public <T, X extends Exception> T observe(String name, Waiting<T, X> waiting, Predicate<T> acquired) throws X {
        ObservedWait wait = waitStarted(name);
        try {
            T result = waiting.await();
            wait.ended(acquired.test(result));
            return result;
        } catch (Exception failure) {
            wait.failed(failure);
            throw failure;
        }
    }

    public ObservedWait waitStarted(String name) {
        if (listeners.isEmpty()) {
            return ObservedWait.UNOBSERVED;
        }
        List<Consumer<Outcome>> observers = new ArrayList<>();
        tell(listener -> observers.add(listener.waitStarted(name)));
        return new ObservedWait(observers);
    }

    /** Tells them on this thread, which must be the caller's own or a callback thread. */
    public void tell(Consumer<LockListener> event) {
        tell(listeners, event);
    }

    public void tellLater(Consumer<LockListener> event) {
        listeners.forEach(listener -> tellLater(listener, event));
    }

    private void tellLater(LockListener listener, Consumer<LockListener> event) {
        completions.execute(() -> tell(List.of(listener), event));
    }

    public static <T> void tell(List<T> audience, Consumer<T> event) {
        for (T listener : audience) {
            try {
                event.accept(listener);
            } catch (Throwable failure) { // An Error too, or a lock would be left with nobody to release it.
                log.warn("A lock listener failed", failure);
            }
        }
    }
}
