package io.github.redislock.internal.engine;

import io.github.redislock.Lease;
import io.github.redislock.LockException;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.Mode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import lombok.RequiredArgsConstructor;

/**
 * A thread's use of some keys, and the only place where leases meet threads. Scopes on one key share its hold, which
 * is released when the last of them closes. A suspended scope keeps the hold but lets nobody re-enter through it.
 */
final class Scope implements AutoCloseable {

    /** Gets holds on the keys that the thread lacks, or none if they are busy. */
    interface Acquirer<X extends Exception> {
        List<LeaseHandle> acquire(List<String> missing) throws X;
    }

    private record Name(KeyQueues engine, String key) {}

    @RequiredArgsConstructor
    private static final class Entry {
        final Name name;
        final LeaseHandle handle;
        int scopes;
        int activeScopes;
    }

    private static final ThreadLocal<Map<Name, Entry>> OPEN = ThreadLocal.withInitial(HashMap::new);

    private final Map<Name, Entry> open = OPEN.get();
    private final List<Entry> entries;

    private Scope(List<Entry> entries) {
        this.entries = entries;
        entries.forEach(entry -> entry.scopes++);
        resume();
    }

    static <X extends Exception> Optional<Scope> enter(KeyedLockable lock, Acquirer<X> acquirer) throws X {
        Map<Name, Entry> open = OPEN.get();
        List<Entry> entries = new ArrayList<>(lock.keys().size());
        List<String> missing = new ArrayList<>(lock.keys().size());
        for (String key : lock.keys()) {
            Entry entry = open.get(new Name(lock.queues(), key));
            if (entry == null) {
                missing.add(key);
            } else {
                requireCovers(entry.handle, lock.options());
                entry.handle.ensureHeld();
                entries.add(entry);
            }
        }
        if (!missing.isEmpty()) {
            List<LeaseHandle> handles = acquirer.acquire(missing);
            if (handles.isEmpty()) {
                return Optional.empty();
            }
            for (LeaseHandle handle : handles) {
                handle.belongsTo(Thread.currentThread());
                entries.add(new Entry(new Name(lock.queues(), handle.key()), handle));
            }
            entries.sort(Comparator.comparing(entry -> entry.name.key()));
        }
        return Optional.of(new Scope(entries));
    }

    /** A thread that waited for the mutex while it reads would be waiting for itself. */
    static void refuseUpgrade(KeyedLockable lock) {
        Map<Name, Entry> open = OPEN.get();
        if (open.isEmpty()) {
            return;
        }
        for (String key : lock.keys()) {
            Entry entry = open.get(new Name(lock.queues(), key));
            if (entry != null) {
                requireCovers(entry.handle, lock.options());
            }
        }
    }

    static void ensureAllHeld() {
        OPEN.get().values().forEach(entry -> entry.handle.ensureHeld());
    }

    Lease lease() {
        return entries.size() == 1
                ? entries.get(0).handle
                : HandleGroup.of(entries.stream().map(entry -> entry.handle).toList());
    }

    /** Opens another scope on the same holds. */
    Scope fork() {
        return new Scope(entries);
    }

    void suspend() {
        for (Entry entry : entries) {
            if (--entry.activeScopes == 0) {
                open.remove(entry.name, entry);
            }
        }
    }

    void resume() {
        for (Entry entry : entries) {
            entry.activeScopes++;
            open.put(entry.name, entry);
        }
    }

    @Override
    public void close() {
        suspend();
        List<LeaseHandle> last = new ArrayList<>(entries.size());
        for (Entry entry : entries) {
            if (--entry.scopes == 0) {
                last.add(entry.handle);
            }
        }
        if (!last.isEmpty()) {
            HandleGroup.of(last).close();
        }
        for (Entry entry : entries) {
            if (entry.scopes > 0) {
                entry.handle.ensureHeld();
            }
        }
    }

    private static void requireCovers(LeaseHandle outer, LockOptions inner) {
        Mode held = outer.options().mode();
        if (!held.equals(inner.mode()) && !(held.isMutex() && inner.kind() == Kind.SHARED)) {
            throw new LockException("This thread holds '" + outer.key() + "' as " + held + " and cannot upgrade it to "
                    + inner.mode() + ": it would wait for itself");
        }
    }
}
