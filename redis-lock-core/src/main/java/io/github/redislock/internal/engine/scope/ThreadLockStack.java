package io.github.redislock.internal.engine.scope;

import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import io.github.redislock.internal.store.Kind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The scopes that one owner opened through {@code asLock()} and has not unlocked. Only its thread uses this. */
final class ThreadLockStack {

    /** Ownership goes by keys and kind, so any view of the same lock can unlock it. */
    record Name(KeyQueues lock, List<String> keys, Kind kind) {}

    private static final int FIRST_SWEEP = 256;

    private final Map<Name, Deque<Scope>> locked = new HashMap<>();
    private int size;
    private int sweepAt = FIRST_SWEEP;

    void push(Name name, Scope scope) {
        locked.computeIfAbsent(name, unused -> new ArrayDeque<>(2)).push(scope);
        size++;
    }

    @Nullable
    Scope pop(Name name) {
        Deque<Scope> scopes = locked.get(name);
        if (scopes == null) {
            return null;
        } else if (scopes.size() == 1) {
            locked.remove(name);
        }
        size--;
        return scopes.pop();
    }

    Set<Scope> lost() {
        return locked.isEmpty()
                ? Set.of()
                : locked.values().stream()
                        .flatMap(Deque::stream)
                        .filter(scope -> !scope.isHeld())
                        .collect(Collectors.toSet());
    }

    boolean isCrowded() {
        return size >= sweepAt;
    }

    /** Some code lets each lease expire and never unlocks. Without this, its thread would remember them all. */
    void forgetLost() {
        Set<Scope> lost = lost();
        lost.forEach(scope -> HandleGroup.abandon(scope.leave()));
        locked.values().removeIf(scopes -> scopes.removeIf(lost::contains) && scopes.isEmpty());
        size -= lost.size();
        sweepAt = FIRST_SWEEP + 2 * size;
    }
}
