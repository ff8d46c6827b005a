package io.github.redislock.internal.transaction;

import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A Reactor context that notices the transactions which run beneath it. Spring has no callback that comes with the
 * context, but it reads its transaction from there for every statement and just before the commit.
 */
@RequiredArgsConstructor
final class WatchedContext implements Context {

    private final Context entries;
    private final Consumer<TransactionContext> onRead;

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Reactor's signature.
    public <T> T get(Object key) {
        T value = entries.get(key);
        if (value instanceof TransactionContext transaction) {
            onRead.accept(transaction);
        }
        return value;
    }

    @Override
    public boolean hasKey(Object key) {
        return entries.hasKey(key);
    }

    @Override
    public int size() {
        return entries.size();
    }

    @Override
    public Stream<Map.Entry<Object, Object>> stream() {
        return entries.stream();
    }

    @Override
    public Context put(Object key, Object value) {
        return new WatchedContext(entries.put(key, value), onRead);
    }

    @Override
    public Context putAll(ContextView other) {
        return new WatchedContext(entries.putAll(other), onRead);
    }

    @Override
    public Context delete(Object key) {
        return new WatchedContext(entries.delete(key), onRead);
    }
}
