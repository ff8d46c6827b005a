package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.trust.ServerTrust;
import io.github.redislock.internal.trust.Witness;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One round trip: operations packed into as few script calls as the server allows, then one WAIT for them all. */
final class Batch {

    private static final long MIN_WINDOW_NANOS = MILLISECONDS.toNanos(250);
    private static final byte[] NOTHING = {};

    final PrimaryConnection primary;
    final List<Operation> operations;
    final Collection<List<Operation>> scripts;
    final int acksWanted;
    final long sentAt;

    /** After this its scripts do nothing, however late they arrive. Until then, nothing may be sent in their place. */
    final long expiresAt;

    Batch(PrimaryConnection primary, List<Operation> operations, long now, int acksForAPromise) {
        this.primary = primary;
        this.operations = operations;
        this.scripts = pack(primary.layout, operations);
        this.sentAt = now;
        long expiry = sentAt + MIN_WINDOW_NANOS + 2 * primary.roundTripNanos;
        boolean promises = false;
        for (Operation operation : operations) {
            expiry = Math.min(expiry, operation.deadline);
            promises |= operation.promise != Operation.Promise.NONE;
        }
        this.expiresAt = expiry;
        this.acksWanted = promises ? acksForAPromise : 0;
    }

    CompletableFuture<List<Reply>> send(ConnectionSupervisor supervisor, Policy policy) {
        ServerTrust trust = supervisor.trust;
        boolean mayGrant = supervisor.countsUnconfirmed(sentAt);
        long now = NANOSECONDS.toMillis(sentAt);
        long expiry = trust.serverTimeAt(NANOSECONDS.toMillis(expiresAt));
        ServerTrust.Gap gap = trust.gap(now);
        List<Request> requests = new ArrayList<>(scripts.size() + 1);
        for (List<Operation> script : scripts) {
            requests.add(call(script, policy.names(), expiry, mayGrant, gap));
        }
        if (acksWanted > 0) {
            requests.add(Request.of("WAIT", acksWanted, trust.waitLimit(now, policy.replicaWaitMillis())));
        }
        return primary.connection.send(requests);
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
     * Returns one call of the lock script, in the form that batch.lua reads.
     *
     * @param expiry the server's time after which it must do nothing
     * @param gap when the server forgot its locks, if they may be put back now
     */
    private Request call(
            List<Operation> script, KeyNames names, long expiry, boolean mayGrant, ServerTrust.@Nullable Gap gap) {
        Witness witness = primary.witness;
        boolean ofSlot = witness.ledger() && primary.layout != Layout.SINGLE;
        boolean ofServer = primary.hasServerLedger();
        byte[] slotLedger = ofSlot ? names.ledger(script.get(0).slot()) : NOTHING;
        List<byte[]> keys = new ArrayList<>(script.size() * 4);
        List<byte[]> arguments = new ArrayList<>(5 + script.size() * 6);
        arguments.add(Request.bytes(expiry));
        if (witness.ledger()) {
            arguments.add(slotLedger);
            arguments.addAll(
                    ofServer
                            ? List.of(primary.ledgerName(), Request.bytes(witness.epoch()), primary.witnessName())
                            : List.of(NOTHING, NOTHING, NOTHING));
        }
        for (Operation operation : script) {
            operation.appendTo(keys, arguments, sentAt, witness.ledger(), mayGrant, gap);
        }
        // A Cluster node refuses keys from two slots when they are declared, but lets a script use any that it owns.
        if (ofSlot) {
            keys.add(slotLedger);
        } else if (ofServer) {
            keys.addAll(List.of(primary.ledgerName(), primary.witnessName()));
        }
        return primary.script.evalsha(keys, arguments);
    }
}
