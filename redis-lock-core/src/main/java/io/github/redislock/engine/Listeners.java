package io.github.redislock.engine;

import io.github.redislock.LockListener;
import io.github.redislock.LockListener.Outcome;
import io.github.redislock.LockUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import lombok.extern.slf4j.Slf4j;

/** Tells the registered listeners, and keeps their failures away from the lock. */
@Slf4j
public final class Listeners {

    private final List<LockListener> listeners = new CopyOnWriteArrayList<>();

    public void add(LockListener listener) {
        listeners.add(Arguments.present("listener", listener));
    }

    /** Starts {@code wait} and reports how it ends. */
    public <T> CompletableFuture<T> observe(String name, Supplier<CompletableFuture<T>> wait, Predicate<T> acquired) {
        if (listeners.isEmpty()) {
            return wait.get();
        }
        List<Consumer<Outcome>> observers = new ArrayList<>();
        tell(listener -> observers.add(listener.waitStarted(name)));
        CompletableFuture<T> result = wait.get();
        result.whenComplete((value, failure) -> {
            Outcome outcome =
                    failure != null ? outcome(failure) : acquired.test(value) ? Outcome.ACQUIRED : Outcome.BUSY;
            tell(observers, observer -> observer.accept(outcome));
        });
        return result;
    }

    void tell(Consumer<LockListener> event) {
        tell(listeners, event);
    }

    private static <T> void tell(List<T> audience, Consumer<T> event) {
        for (T listener : audience) {
            try {
                event.accept(listener);
            } catch (RuntimeException e) {
                log.warn("A lock listener failed", e);
            }
        }
    }

    private static Outcome outcome(Throwable failure) {
        Throwable cause = Futures.cause(failure);
        if (cause instanceof CancellationException) {
            return Outcome.CANCELLED;
        }
        return cause instanceof LockUnavailableException ? Outcome.UNAVAILABLE : Outcome.FAILED;
    }
}
