package io.github.redislock.internal.engine.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockException;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import io.github.redislock.internal.store.Mode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A key that scopes share. Its handle is closed when the last of them lets go. */
final class HeldKey {

    /** A key of one {@code RedisLock}, since an application may have several. */
    record Name(KeyQueues lock, String key) {}

    /** A transaction that may have changed what a key guards. */
    interface Claimant {
        boolean isSuspended();

        /** Completes once it has committed or rolled back. */
        CompletableFuture<Void> decided();
    }

    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    final Name name;
    final LeaseHandle handle;

    @GuardedBy("this")
    private int users;

    @GuardedBy("this")
    private int views;

    @GuardedBy("this")
    private @Nullable Claimant claimant;

    @GuardedBy("this")
    private int claims;

    @GuardedBy("this")
    private int writers;

    /** Completes when the last downgrade, if any, has been answered. */
    volatile CompletableFuture<Void> downgraded = DONE;

    /** Counts its first user. */
    HeldKey(Name name, LeaseHandle handle, HoldType holdType) {
        this.name = name;
        this.handle = handle;
        count(holdType, 1);
    }

    /** Adds a user, unless the last one has just let go. */
    synchronized boolean retain(HoldType holdType) {
        if (users > 0) {
            count(holdType, 1);
        }
        return users > 0;
    }

    /** Returns whether that was the last user. If only readers are left, they go on with a shared lock. */
    boolean release(HoldType holdType) {
        synchronized (this) {
            count(holdType, -1);
            if (users == 0 || writers > 0 || !holdType.exclusive()) {
                return users == 0;
            }
        }
        downgraded = handle.downgrade();
        return false;
    }

    private synchronized void count(HoldType holdType, int change) {
        users += change;
        views += holdType.view() ? change : 0;
        writers += holdType.exclusive() ? change : 0;
    }

    /** Tells whether it is lost and only {@code asLock()} views are left, which a pooled thread may never unlock. */
    boolean isAbandoned() {
        synchronized (this) {
            if (users != views) {
                return false;
            }
        }
        return !handle.isHeld();
    }

    synchronized void claim(Claimant transaction) {
        claims = claimant == transaction ? claims + 1 : 1;
        claimant = transaction;
    }

    synchronized void unclaim(Claimant transaction) {
        if (claimant == transaction && --claims == 0) {
            claimant = null;
        }
    }

    /** Returns the transaction whose uncommitted changes nobody else could see. Readers and permit holders have none. */
    @Nullable
    Claimant claimant() {
        boolean exclusive = handle.options().mode().isMutex();
        synchronized (this) {
            return exclusive ? claimant : null;
        }
    }

    /** Throws unless a caller that has this key may take it again in the given mode. */
    void checkReentry(Mode wanted) {
        checkCovers(wanted);
        checkNotSuspended();
        handle.ensureHeld();
    }

    void checkCovers(Mode wanted) {
        Mode held = handle.options().mode();
        if (!held.covers(wanted)) {
            throw new LockException(
                    "This thread holds '" + name.key() + "' as " + held + " and cannot upgrade it to " + wanted
                            + ": it would wait for itself",
                    null,
                    List.of(name.key()));
        }
    }

    void checkNotSuspended() {
        Claimant transaction = claimant();
        if (transaction != null && transaction.isSuspended()) {
            throw new LockDeadlockException(
                    "Lock '" + name.key()
                            + "' belongs to a transaction that this caller has suspended, so the call would wait for itself. "
                            + "Work outside that transaction cannot see its changes: join it, or make the call after it has ended",
                    List.of(name.key()),
                    null);
        }
    }
}
