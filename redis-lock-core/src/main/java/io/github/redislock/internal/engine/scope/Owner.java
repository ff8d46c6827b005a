package io.github.redislock.internal.engine.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Who holds what. Re-entry, transactions and {@code asLock()} all read this.
 *
 * <p>Each thread has one. So has each asynchronous locked call, which carries it in its Reactor context and lends it
 * to whichever thread runs its body. Such an owner also sees the keys of the call around it, and those that its
 * reactive transaction keeps.
 */
public final class Owner {

    private static final ThreadLocal<Owner> CURRENT = ThreadLocal.withInitial(() -> new Owner(false, null, null));

    final ThreadLockStack lockStack = new ThreadLockStack();
    final HeldKeys keys;

    private final boolean asynchronous;

    private final @Nullable Enlistment transaction;

    @GuardedBy("this")
    private final Set<Scope> open = new HashSet<>();

    @GuardedBy("this")
    private @Nullable Scope latest;

    @GuardedBy("this")
    private @Nullable Scope first;

    /** Set, on one thread, while {@link #enterAsync} calls the lock. */
    private boolean asking;

    /** Set, on one thread, from {@link #enterAndMove} until the lock is called. */
    private boolean moving;

    private Owner(boolean asynchronous, @Nullable Owner parent, @Nullable Enlistment transaction) {
        this.asynchronous = asynchronous;
        this.keys = new HeldKeys(parent == null ? null : parent.keys, transaction == null ? null : transaction.home);
        this.transaction = transaction;
    }

    public static Owner current() {
        return CURRENT.get();
    }

    /** Returns the owner for an asynchronous call that is made inside another, or in a reactive transaction, or neither. */
    public static Owner asynchronous(@Nullable Owner parent, @Nullable Enlistment transaction) {
        return new Owner(true, parent, transaction);
    }

    /** Returns the owner whose body this thread is running. A blocking scope goes on beside what it starts, so lends nothing. */
    public static @Nullable Owner lent() {
        Owner current = current();
        return current.asynchronous ? current : null;
    }

    /** Returns what follows a transaction in which this owner's later scopes will find the keys that it keeps. */
    public Enlistment newEnlistment() {
        return new Enlistment(keys);
    }

    /** Runs {@code work} with this as the thread's owner. */
    public <T extends @Nullable Object> T lendTo(Supplier<T> work) {
        Owner before = current();
        CURRENT.set(this);
        try {
            return work.get();
        } finally {
            CURRENT.set(before);
        }
    }

    /** Opens a scope for this owner without blocking. It uses the public call, so it works through a decorator too. */
    public CompletableFuture<LockHandle> enterAsync(Lockable lockable, Duration maxWait) {
        asking = true;
        try {
            return lendTo(() -> lockable.acquireAsync(maxWait));
        } finally {
            asking = false;
        }
    }

    /** Runs a call of {@link Lockable#call} whose work will say, by {@link Scope#moveTo}, which transaction it runs in. */
    public <T> T enterAndMove(Supplier<T> call) {
        moving = true;
        try {
            return call.get();
        } finally {
            moving = false;
        }
    }

    /** Returns the scope that was entered last, if it is still open. */
    public synchronized @Nullable Scope latestScope() {
        return latest;
    }

    /** The work of an asynchronous call has failed. Its scope is the first that was opened, and so is not always the latest. */
    public void workFailed() {
        Scope scope;
        synchronized (this) {
            scope = first;
        }
        if (scope != null) {
            scope.workFailed();
        }
    }

    public synchronized boolean holdsAnything() {
        return !keys.isEmpty() || !open.isEmpty();
    }

    /** Returns the {@code asLock()} scopes that are already lost. Work that begins now is not under them. */
    public Set<Scope> abandonedScopes() {
        return lockStack.lost();
    }

    /** Throws if an open scope, other than these, has lost its lease. */
    public void ensureHeld(Set<Scope> excused) {
        Scope[] scopes;
        synchronized (this) {
            scopes = open.toArray(new Scope[0]);
        }
        for (Scope scope : scopes) {
            if (!excused.contains(scope)) {
                scope.ensureHeld();
            }
        }
    }

    /** A transaction has committed changes, so no scope that is now open may throw as it closes. */
    public void committed() {
        keys.committed();
    }

    /** Tells, once, whether the call that this thread is making comes from {@link #enterAsync}. */
    boolean isAsking() {
        boolean was = asking;
        asking = false;
        return was;
    }

    /** Tells, once, whether the call that this thread is making comes from {@link #enterAndMove}. */
    boolean isAboutToMove() {
        boolean was = moving;
        moving = false;
        return was;
    }

    @Nullable
    Enlistment transaction() {
        return transaction;
    }

    /** The scope takes over one use of each key. */
    synchronized Scope open(List<HeldKey> held, List<LeaseHandle> acquired, HoldType holdType) {
        Scope scope = new Scope(keys, held, acquired, holdType, this::closed);
        open.add(scope);
        latest = scope;
        first = first == null && asynchronous ? scope : first;
        return scope;
    }

    private synchronized void closed(Scope scope) {
        open.remove(scope);
        latest = latest == scope ? null : latest;
    }
}
