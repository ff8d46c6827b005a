package io.github.redislock.internal.engine.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The keys that one owner has. It also sees those of the call around it, and those that its reactive transaction keeps. */
@RequiredArgsConstructor
final class HeldKeys implements KeyQueues.Caller {

    @RequiredArgsConstructor
    private static final class Uses {
        final HeldKey key;
        int count;
    }

    /** The calls that wait to borrow one of these keys. */
    final SiblingQueue borrowers = new SiblingQueue();

    private final @Nullable HeldKeys outer;
    private final @Nullable HeldKeys ofTransaction;
    private final AtomicInteger commits = new AtomicInteger();

    @GuardedBy("this")
    private final Map<HeldKey.Name, Uses> byName = new HashMap<>();

    @Nullable
    HeldKey find(HeldKey.Name name) {
        HeldKey found = own(name);
        found = found == null && outer != null ? outer.find(name) : found;
        return found == null && ofTransaction != null ? ofTransaction.own(name) : found;
    }

    /** Returns from where this owner would get a key, as would its siblings; or null if from the store. */
    @Nullable
    HeldKeys lenderOf(HeldKey.Name name) {
        for (HeldKeys lender = outer; lender != null; lender = lender.outer) {
            if (lender.own(name) != null) {
                return lender;
            }
        }
        return ofTransaction;
    }

    @Override
    public boolean mayHoldAnyKey() {
        return outer != null || ofTransaction != null || !isEmpty();
    }

    @Override
    public List<LeaseHandle> leasesOf(KeyQueues lock) {
        List<LeaseHandle> leases = new ArrayList<>();
        synchronized (this) {
            byName.values().stream()
                    .filter(uses -> uses.key.name.lock() == lock)
                    .forEach(uses -> leases.add(uses.key.handle));
        }
        leases.addAll(outer == null ? List.of() : outer.leasesOf(lock));
        leases.addAll(ofTransaction == null ? List.of() : ofTransaction.leasesOf(lock));
        return leases;
    }

    synchronized boolean isEmpty() {
        return byName.isEmpty();
    }

    synchronized void add(List<HeldKey> keys) {
        for (HeldKey key : keys) {
            Uses uses = byName.get(key.name);
            if (uses == null || uses.key != key) {
                uses = new Uses(key);
                byName.put(key.name, uses);
            }
            uses.count++;
        }
    }

    synchronized void remove(List<HeldKey> keys) {
        for (HeldKey key : keys) {
            Uses uses = byName.get(key.name);
            if (uses != null && uses.key == key && --uses.count == 0) {
                byName.remove(key.name);
            }
        }
    }

    /** A transaction has committed changes under these keys. */
    void committed() {
        commits.incrementAndGet();
        if (outer != null) {
            outer.committed();
        }
    }

    int commits() {
        return commits.get();
    }

    private synchronized @Nullable HeldKey own(HeldKey.Name name) {
        Uses uses = byName.get(name);
        return uses == null ? null : uses.key;
    }
}
