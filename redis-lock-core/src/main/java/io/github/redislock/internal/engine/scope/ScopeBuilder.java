package io.github.redislock.internal.engine.scope;

import io.github.redislock.LockException;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import io.github.redislock.internal.store.Mode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A scope on its way in: the keys that its owner has already, and those that it must still acquire. */
final class ScopeBuilder {

    final List<String> missing;

    private final KeyQueues lock;
    private final Owner owner;
    private final HoldType holdType;
    private final List<HeldKey> keys;

    /** Throws if a key that the owner has may not be re-entered. Otherwise the caller must finish or cancel. */
    ScopeBuilder(Owner owner, KeyQueues lock, List<String> wanted, Mode mode, boolean view) {
        this.lock = lock;
        this.owner = owner;
        this.holdType = new HoldType(view, mode.isMutex());
        this.keys = new ArrayList<>(wanted.size());
        this.missing = new ArrayList<>(wanted.size());
        for (String key : wanted) {
            HeldKey held = owner.keys.find(new HeldKey.Name(lock, key));
            if (held != null && !held.isAbandoned() && held.retain(holdType)) {
                keys.add(held);
            } else {
                missing.add(key);
            }
        }
        try {
            keys.forEach(held -> held.checkReentry(mode));
        } catch (LockException refusal) {
            cancel();
            throw refusal;
        }
    }

    Scope finish(List<LeaseHandle> acquired) {
        List<LeaseHandle> own = keys.isEmpty()
                ? acquired
                : Stream.concat(
                                acquired.stream(),
                                keys.stream().map(key -> key.handle).filter(LeaseHandle::triedAgain))
                        .toList();
        boolean mixed = !keys.isEmpty() && !acquired.isEmpty();
        acquired.forEach(handle -> keys.add(new HeldKey(new HeldKey.Name(lock, handle.key()), handle, holdType)));
        if (mixed) {
            keys.sort(Comparator.comparing(key -> key.name.key()));
        }
        return owner.open(keys, own, holdType);
    }

    void cancel() {
        keys.stream().filter(key -> key.release(holdType)).forEach(key -> key.handle.closeAsync());
    }
}
