package io.github.redislock.internal.transport.batch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.recovery.Clearance;
import io.github.redislock.internal.recovery.PrimarySession;
import io.github.redislock.internal.recovery.ServerState;
import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Request;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One round trip: operations packed into as few script calls as the server allows, and any WAIT for them all. */
final class Batch {

    static final long MIN_WINDOW_NANOS = MILLISECONDS.toNanos(250);
    private static final byte[] NOTHING = {};

    final PrimaryConnection primary;
    final PrimaryConnection.Setup setup;
    final List<Operation> operations;
    final Collection<List<Operation>> scripts;

    /** Whether one script has locks from several slots of a Cluster node, which it may use but not declare. */
    final boolean undeclared;

    final int acksWanted;
    final long sentAt;

    /** After this its scripts do nothing, however late they arrive. Until then, nothing may be sent in their place. */
    final long expiresAt;

    /** The deadline that its scripts are given, as an instant by the clock that the session follows. */
    private final long deadline;

    private @Nullable Set<String> locks;

    Batch(
            PrimaryConnection primary,
            PrimaryConnection.Setup setup,
            List<Operation> operations,
            long now,
            int acksForAPromise) {
        this.primary = primary;
        this.setup = setup;
        this.operations = operations;
        this.undeclared = primary.mayUseUndeclaredKeys(now)
                && operations.stream()
                        .anyMatch(other -> other.slot() != operations.get(0).slot());
        this.scripts = undeclared ? List.of(operations) : pack(primary.layout, operations);
        this.sentAt = now;
        long lead = MILLISECONDS.toNanos(primary.backends.clocks().lead());
        long lag = MILLISECONDS.toNanos(primary.backends.clocks().lag());
        long expiry = sentAt + MIN_WINDOW_NANOS + 2 * primary.roundTripNanos + lead;
        boolean promises = false;
        for (Operation operation : operations) {
            // A replay must not outlast its roll call on any server. Whatever else runs late is undone by what follows
            // it.
            expiry = Math.min(
                    expiry, operation.deadline + (operation.promise == Operation.Promise.REPLAY ? -lag : lead));
            promises |= operation.promisesALease();
        }
        this.deadline = expiry;
        this.expiresAt = expiry + lag;
        this.acksWanted = promises ? acksForAPromise : 0;
    }

    List<Request> requests(PrimarySession session, Policy policy) {
        long expiry = session.serverTimeAt(NANOSECONDS.toMillis(deadline));
        List<Request> requests = new ArrayList<>(scripts.size() + 1);
        Clearance clearance = session.clearance();
        for (List<Operation> script : scripts) {
            boolean mayGrant = policy.minimumAcks() == 0; // A grant by message is confirmed by no replica.
            for (Operation operation : script) {
                mayGrant &= clearance.allowsGrant(operation.slot(), NANOSECONDS.toMillis(sentAt));
            }
            requests.add(call(script, policy.names(), expiry, mayGrant));
        }
        if (acksWanted > 0) {
            requests.add(Request.of("WAIT", acksWanted, policy.replicaWaitMillis()));
        }
        return requests;
    }

    /** Only the backlog asks, under its monitor. */
    boolean touches(String lock) {
        if (locks == null) {
            locks = new HashSet<>(2 * operations.size());
            for (Operation operation : operations) {
                locks.add(operation.name());
            }
        }
        return locks.contains(lock);
    }

    /**
     * Tells whether a script ends by finding out if it has run before. A client that sends it again by itself would
     * otherwise turn a release into a loss, since the second copy finds the key gone.
     */
    boolean detectsRepeats(List<Operation> script) {
        if (!primary.connection.isOwnSocket()) {
            for (Operation operation : script) {
                if (operation.isRelease()) {
                    return true;
                }
            }
        }
        return false;
    }

    private static Collection<List<Operation>> pack(Layout layout, List<Operation> operations) {
        if (layout == Layout.SINGLE || operations.size() == 1) {
            return List.of(operations);
        }
        // A proxy may hash the whole key, so even two locks in one slot may be on different servers.
        Function<Operation, Object> place = operation -> layout == Layout.CLUSTER ? operation.slot() : operation.name();
        return operations.stream()
                .collect(Collectors.groupingBy(place, LinkedHashMap::new, Collectors.toList()))
                .values();
    }

    /**
     * Returns one call of the lock script, in the form that start.lua describes.
     *
     * @param expiry the server's time after which it must do nothing
     */
    private Request call(List<Operation> script, KeyNames names, long expiry, boolean mayGrant) {
        boolean ofSlot = setup.hasLedger() && primary.layout != Layout.SINGLE;
        boolean ofServer = primary.hasServerLedger(setup.eviction());
        int slot = undeclared ? primary.homeSlot() : script.get(0).slot();
        byte[] slotLedger = ofSlot ? names.ledger(slot) : NOTHING;
        boolean once = detectsRepeats(script);
        boolean verify = false;
        boolean withText = false;
        for (Operation operation : script) {
            withText |= operation.needsScript;
            verify |= operation.promise != Operation.Promise.NONE;
        }
        List<byte[]> keys = new ArrayList<>(script.size() * 4);
        List<byte[]> arguments = new ArrayList<>(8 + script.size() * 6);
        arguments.add(Request.bytes(expiry));
        arguments.add(Request.bytes(setup.epoch()));
        arguments.add(Request.bytes(
                (verify ? "v" : "") + (mayGrant ? "g" : "") + (once ? "o" : "") + (undeclared ? "u" : "")));
        if (setup.hasLedger()) {
            boolean anyKey = ofServer && setup.eviction() == ServerState.Eviction.ANY_KEY;
            arguments.addAll(List.of(
                    slotLedger,
                    ofServer ? primary.ledgerKey : NOTHING,
                    anyKey ? primary.recordKey : NOTHING,
                    anyKey ? primary.membersKey : NOTHING,
                    primary.indexesLedgers() ? primary.ledgerIndexKey : NOTHING));
        }
        int firstHeader = arguments.size();
        boolean replays = false;
        for (Operation operation : script) {
            operation.appendTo(
                    keys,
                    arguments,
                    sentAt,
                    setup.hasLedger(),
                    primary.layout == Layout.PROXY ? NOTHING : primary.recordKey);
            replays |= operation.promise == Operation.Promise.REPLAY;
            if (undeclared && ofSlot) {
                keys.add(names.ledger(operation.slot()));
            }
        }
        if (once) {
            keys.add(names.scratch(
                    slot, Long.toHexString(ThreadLocalRandom.current().nextLong())));
            arguments.add(Request.bytes("10once"));
        }

        int lastUsed = keys.size() - 1;
        if (ofSlot) {
            keys.add(slotLedger);
        } else if (primary.layout == Layout.SINGLE && (ofServer || replays)) {
            keys.addAll(List.of(primary.ledgerKey, primary.recordKey, primary.membersKey));
        }
        if (once && lastUsed < keys.size() - 1) {
            keys.add(keys.get(lastUsed));
        }
        if (undeclared) {
            arguments.addAll(firstHeader, keys);
            arguments.add(firstHeader, Request.bytes(keys.size()));
        }
        return setup.script().call(withText, undeclared ? List.of(primary.recordKey) : keys, arguments);
    }
}
