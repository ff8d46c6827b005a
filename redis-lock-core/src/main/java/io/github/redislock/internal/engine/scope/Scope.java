package io.github.redislock.internal.engine.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.Lease;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * An owner's use of some keys. Scopes on one key share its lease, which is released when the last of them has closed
 * and no transaction keeps it.
 */
@Slf4j
public final class Scope implements LockHandle {

    /** Why its work may not run in the transaction in which it was entered. Only the owner's thread uses this. */
    @Nullable
    LockException refusalUnlessMoved;

    private final int hash = Identifiers.hashCodeForAnIdentity();
    private final HeldKeys ofOwner;
    private final List<HeldKey> keys;

    /** The leases that were taken for this scope's work, or for an attempt at it that failed. */
    private final List<LeaseHandle> acquired;

    private final HoldType holdType;
    private final Consumer<Scope> onLeave;
    private final LockHandle lease;
    private final int commitsBefore;

    @GuardedBy("this")
    private Enlistment.@Nullable Kept kept;

    @GuardedBy("this")
    private @Nullable Runnable whenLeft;

    @GuardedBy("this")
    private boolean left;

    /** Takes over one use of each key. */
    Scope(
            HeldKeys ofOwner,
            List<HeldKey> keys,
            List<LeaseHandle> acquired,
            HoldType holdType,
            Consumer<Scope> onLeave) {
        this.ofOwner = ofOwner;
        this.acquired = acquired;
        this.onLeave = onLeave;
        this.keys = keys;
        this.holdType = holdType;
        this.lease = keys.size() == 1
                ? keys.get(0).handle
                : HandleGroup.of(keys.stream().map(key -> key.handle).toList());
        this.commitsBefore = ofOwner.commits();
        ofOwner.add(keys);
    }

    /**
     * Says which transaction the work really runs in, if any. That one keeps the keys, in place of the one in which the
     * scope was entered.
     *
     * @throws LockDeadlockException if a suspended transaction keeps one of them for earlier work
     * @throws LockException if it is the same one, and has a snapshot from before the lock
     */
    public void moveTo(@Nullable Enlistment transaction) {
        Enlistment.Kept before;
        synchronized (this) {
            if ((kept == null ? null : kept.transaction()) == transaction) {
                if (refusalUnlessMoved != null) {
                    throw refusalUnlessMoved;
                }
                return;
            }
            refusalUnlessMoved = null;
            before = kept;
            kept = null;
        }
        if (before != null) {
            before.drop();
        }
        keys.forEach(HeldKey::checkNotSuspended);
        keepFor(transaction);
    }

    /** Has a transaction that began under this scope keep its keys, without making them its own. */
    public void lendTo(Enlistment transaction) {
        transaction.keep(ofOwner, keys, holdType, false);
    }

    /** To be called before it is closed. */
    public void workFailed() {
        acquired.forEach(LeaseHandle::workFailed);
    }

    /** Tells whether a transaction has committed changes under this scope. */
    public boolean hasCommitted() {
        return ofOwner.commits() != commitsBefore;
    }

    /** Returns the transaction that its work runs in. */
    public synchronized @Nullable Enlistment transaction() {
        return kept == null ? null : kept.transaction();
    }

    @Override
    public String key() {
        return lease.key();
    }

    @Override
    public long fencingToken() {
        return lease.fencingToken();
    }

    @Override
    public Map<String, Long> fencingTokens() {
        return lease.fencingTokens();
    }

    @Override
    public boolean isHeld() {
        return lease.isHeld();
    }

    @Override
    public void ensureHeld() {
        lease.ensureHeld();
    }

    @Override
    public void onLost(Runnable callback) {
        lease.onLost(callback);
    }

    @Override
    public void extend(Duration duration) {
        lease.extend(duration);
    }

    @Override
    public void close() {
        LockLostException known = knownLoss();
        try {
            HandleGroup.close(leave());
            keys.forEach(key -> key.downgraded.join());
        } catch (LockLostException found) {
            known = found;
        }
        report(known);
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        LockLostException known = knownLoss();
        return HandleGroup.closeAsync(leave()).handle((done, failure) -> {
            report(failure != null && Futures.cause(failure) instanceof LockLostException found ? found : known);
            return null;
        });
    }

    Lease lease() {
        return lease;
    }

    void keepFor(@Nullable Enlistment transaction) {
        if (transaction != null) {
            Enlistment.Kept now = transaction.keep(ofOwner, keys, holdType, true);
            synchronized (this) {
                kept = now;
            }
        }
    }

    synchronized void whenLeft(Runnable action) {
        whenLeft = action;
    }

    /** Gives up its use of the keys, once, and returns the handles that nobody else is using. */
    List<LeaseHandle> leave() {
        Runnable action;
        synchronized (this) {
            if (left) {
                return List.of();
            }
            left = true;
            action = whenLeft;
        }
        onLeave.accept(this);
        ofOwner.remove(keys);
        List<LeaseHandle> unused = new ArrayList<>(keys.size());
        for (HeldKey key : keys) {
            if (key.release(holdType)) {
                unused.add(key.handle);
            }
        }
        if (action != null) {
            action.run();
        }
        return unused;
    }

    private @Nullable LockLostException knownLoss() {
        synchronized (this) {
            if (left) {
                return null;
            }
        }
        try {
            lease.ensureHeld();
            return null;
        } catch (LockLostException lost) {
            return lost;
        }
    }

    /** Callers retry when a lock throws, so it must not throw once their work has been committed. */
    private void report(@Nullable LockLostException loss) {
        if (loss != null && hasCommitted()) {
            log.error(Enlistment.LOST_AFTER_COMMIT, loss);
        } else if (loss != null) {
            throw loss;
        }
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
