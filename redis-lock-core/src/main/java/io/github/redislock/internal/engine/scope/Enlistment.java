package io.github.redislock.internal.engine.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockLostException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one transaction keeps until it ends. Unlocking before the commit would let the next holder read stale
 * rows. Whoever follows the transaction reports each of its steps here.
 */
@Slf4j
@RequiredArgsConstructor(access = AccessLevel.PACKAGE)
public final class Enlistment implements HeldKey.Claimant {

    static final String LOST_AFTER_COMMIT = "A transaction committed, and its lock then proved to be lost";

    /** One scope's keys, as the transaction keeps them. */
    @RequiredArgsConstructor
    final class Kept {

        private final HeldKeys ofOwner;
        private final List<HeldKey> keys;
        private final HoldType holdType;
        private final boolean claimed;

        Enlistment transaction() {
            return Enlistment.this;
        }

        void drop() {
            boolean present;
            synchronized (Enlistment.this) {
                present = kept.remove(this);
            }
            if (present) {
                HandleGroup.closeAsync(letGo().toList());
            }
        }

        private Stream<LeaseHandle> letGo() {
            home.remove(keys);
            if (claimed) {
                keys.forEach(key -> key.unclaim(Enlistment.this));
            }
            return keys.stream().filter(key -> key.release(holdType.kept())).map(key -> key.handle);
        }
    }

    /** Where later scopes in this transaction find its keys. */
    final HeldKeys home;

    private final CompletableFuture<Void> decided = new CompletableFuture<>();

    @GuardedBy("this")
    private final Set<Kept> kept = new LinkedHashSet<>();

    @GuardedBy("this")
    private boolean ended;

    private volatile boolean suspended;
    private volatile boolean committing;
    private volatile boolean readOnly;
    private volatile boolean completing;

    public void setSuspended(boolean suspended) {
        this.suspended = suspended;
    }

    /** Throws if a key is lost. Otherwise the commit may go ahead, whatever happens to the keys from now on. */
    public void beforeCommit(boolean readOnly) {
        this.readOnly = readOnly;
        committing = !readOnly; // First, so that a loss either fails this check or sees the flag.
        ensureHeld();
    }

    public void ensureHeld() {
        snapshot().forEach(one -> one.keys.forEach(key -> key.handle.ensureHeld()));
    }

    /** Its work is over. What runs from here on, such as a listener for its commit, sees all that it did. */
    public void beforeCompletion() {
        completing = true;
    }

    public void afterCommit() {
        if (!readOnly) {
            snapshot().forEach(one -> one.ofOwner.committed());
        }
    }

    /** Tells whether it has begun to commit changes. */
    public boolean isCommitting() {
        return committing;
    }

    public boolean hasEnded() {
        return decided.isDone();
    }

    /** Releases the keys, and blocks until that is done. */
    public void end(boolean rolledBack) {
        try {
            HandleGroup.close(letGo());
        } catch (LockLostException loss) {
            report(loss, rolledBack);
        }
    }

    public CompletableFuture<Void> endAsync(boolean rolledBack) {
        return HandleGroup.closeAsync(letGo()).exceptionally(loss -> {
            report(Futures.cause(loss), rolledBack);
            return null;
        });
    }

    @Override
    public CompletableFuture<Void> decided() {
        return decided;
    }

    @Override
    public boolean isSuspended() {
        return suspended && !completing;
    }

    /** Returns null if the transaction or the scope has just ended. */
    synchronized @Nullable Kept keep(HeldKeys ofOwner, List<HeldKey> keys, HoldType holdType, boolean claimed) {
        if (ended) {
            return null;
        }
        List<HeldKey> retained =
                keys.stream().filter(key -> key.retain(holdType.kept())).toList();
        if (retained.size() < keys.size()) {
            retained.stream().filter(key -> key.release(holdType.kept())).forEach(key -> key.handle.closeAsync());
            return null;
        } else if (claimed) {
            retained.forEach(key -> key.claim(this));
        }
        home.add(retained);
        Kept one = new Kept(ofOwner, keys, holdType, claimed);
        kept.add(one);
        return one;
    }

    private synchronized List<Kept> snapshot() {
        return List.copyOf(kept);
    }

    private List<LeaseHandle> letGo() {
        List<Kept> all;
        synchronized (this) {
            ended = true;
            all = List.copyOf(kept);
            kept.clear();
        }
        List<LeaseHandle> unused = all.stream().flatMap(Kept::letGo).toList();
        decided.complete(null);
        return unused;
    }

    private static void report(Throwable loss, boolean rolledBack) {
        if (!rolledBack) {
            log.error(LOST_AFTER_COMMIT, loss);
        }
    }
}
