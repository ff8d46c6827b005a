package io.github.redislock.internal.transport;

import io.github.redislock.internal.transport.KeyNames.SlotKeys;
import io.github.redislock.internal.trust.ServerTrust;
import io.github.redislock.internal.trust.Witness;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import lombok.Builder;
import org.jspecify.annotations.Nullable;

/** A connection to a primary that has been accepted, and how to call the lock script there. */
@Builder
final class PrimaryConnection {

    private static final byte[] NOTHING = {};

    private final Environment environment;
    final Address address;
    final Connection connection;
    final Layout layout;
    final WitnessKey witnessKey;
    final Script script;
    final Script witnessScript;

    /** The replication id that the server had, which a restart changes. */
    final String history;

    /** As it was when the server was accepted. Its epoch and its ledger stay the same while this session lasts. */
    final Witness witness;

    /** The locks that met NOSCRIPT behind a proxy, so that the next handshake checks their servers too. */
    private final Set<String> suspectKeys;

    /** How long the last batch took, which tells how long the next may need to arrive. */
    volatile long roundTripNanos;

    /**
     * Returns one call of the lock script.
     *
     * @param expiry the server's time after which it must do nothing
     * @param gap when the server forgot its locks, if they may be put back now
     */
    Request call(List<Operation> operations, long now, long expiry, ServerTrust.@Nullable Gap gap) {
        List<byte[]> keys = new ArrayList<>(operations.size() * 4);
        List<byte[]> arguments = new ArrayList<>(4 + operations.size() * 6);
        arguments.add(Request.bytes(expiry));
        byte[] ledger = NOTHING;
        if (witness.ledger()) {
            boolean bySlot = layout == Layout.PROXY;
            ledger = bySlot ? environment.names.ledger(operations.get(0).keys.slot()) : witnessKey.ledger;
            arguments.addAll(List.of(ledger, bySlot ? NOTHING : Request.bytes(witness.epoch()), witnessKey.name));
        }
        for (Operation operation : operations) {
            operation.appendTo(keys, arguments, now, witness.ledger(), gap);
        }
        // A Cluster node refuses keys from two slots when they are declared, but lets a script use any that it owns.
        if (witness.ledger() && layout != Layout.CLUSTER) {
            keys.addAll(layout == Layout.PROXY ? List.of(ledger) : List.of(ledger, witnessKey.name));
        }
        return script.evalsha(keys, arguments);
    }

    void suspect(SlotKeys keys) {
        if (layout == Layout.PROXY) {
            suspectKeys.add(keys.name());
        }
    }

    void noteDenialOfWait(Reply wait, ServerTrust trust) {
        if (environment.deniesWait(wait)) {
            trust.cannotWait();
        }
    }
}
