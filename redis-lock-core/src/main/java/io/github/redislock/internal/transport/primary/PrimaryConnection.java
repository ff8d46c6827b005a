package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Script;
import io.github.redislock.internal.trust.Look;
import io.github.redislock.internal.trust.ServerTrust;
import io.github.redislock.internal.trust.Witness;
import java.util.Arrays;
import java.util.Set;
import lombok.AccessLevel;
import lombok.Builder;

/** A connection to a primary that has been accepted, and what is known of that server. */
@Builder(access = AccessLevel.PACKAGE)
public final class PrimaryConnection {

    public final Address address;
    public final Connection connection;
    public final Layout layout;

    /** The lock script, in this server's own text. */
    public final Script script;

    /** As it was when the server was accepted. Its epoch and its ledger stay the same while this connection lasts. */
    public final Witness witness;

    /** How long the last batch took, which tells how long the next may need to arrive. */
    public volatile long roundTripNanos;

    final Look.Eviction eviction;
    final WitnessKey witnessKey;
    final Script witnessScript;

    /** The replication id that the server had, which a restart changes. */
    final String history;

    private final Set<String> suspectKeys;
    private final Warnings warnings;

    /** Tells whether locks are copied to one ledger for the whole server. A Cluster node's slots have their own too. */
    public boolean hasServerLedger() {
        return witness.ledger()
                && switch (layout) {
                    case SINGLE -> true;
                    case CLUSTER -> eviction.mayTakeAnyKey();
                    case PROXY -> false;
                };
    }

    public boolean hasSameLedgersAs(PrimaryConnection other) {
        return witness.ledger() == other.witness.ledger()
                && hasServerLedger() == other.hasServerLedger()
                && (!hasServerLedger() || Arrays.equals(ledgerName(), other.ledgerName()));
    }

    public byte[] witnessName() {
        return witnessKey.name;
    }

    public byte[] ledgerName() {
        return witnessKey.ledger;
    }

    /** Makes the next handshake check the server of this lock too, if a proxy may have put it on another. */
    public void suspect(String lock) {
        if (layout == Layout.PROXY) {
            suspectKeys.add(lock);
        }
    }

    public void noteDenialOfWait(Reply wait, ServerTrust trust) {
        if (warnings.deniesWait(wait)) {
            trust.cannotWait();
        }
    }
}
