package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.recovery.ServerSnapshot;
import io.github.redislock.internal.recovery.ServerState.Eviction;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Script;
import java.util.List;
import java.util.Set;
import lombok.AccessLevel;
import lombok.Builder;
import org.jspecify.annotations.Nullable;

/** A connection to a primary, and what is known of that server. Any other that turns up behind it is refused. */
@Builder(access = AccessLevel.PACKAGE)
public final class PrimaryConnection {

    /** How locks are stored in one epoch. */
    public record Setup(long epoch, Eviction eviction, long tokenFloor, Script script) {
        public boolean hasLedger() {
            return eviction != Eviction.NO_EVICTION;
        }
    }

    private static final long DECLARING_NANOS = SECONDS.toNanos(5);

    public final Address address;
    public final Connection connection;
    public final Layout layout;

    /** The server that has the recovery record. */
    public final Identity identity;

    /** The Cluster node that runs the scripts; or empty. */
    public final String node;

    public final Backends backends;
    public final byte[] recordKey;
    public final byte[] membersKey;
    public final byte[] ledgerKey;
    public final byte[] ledgerIndexKey;

    /** Null until the first heartbeat has been answered. */
    public volatile @Nullable Setup setup;

    /** How long the last batch took, which tells how long the next may need to arrive. */
    public volatile long roundTripNanos;

    /** The best measure of the server's distance, since the others also show how busy both sides were. */
    private volatile long shortestRoundTripNanos;

    /** Whether the server shows that it has no replica, so that nothing could have been promoted in its place. */
    public volatile boolean lone;

    /** Until then, each script declares its keys. */
    private volatile long declaresKeysUntil;

    /** The last setup that a script refused. */
    volatile @Nullable Setup outdated;

    final ServerSnapshot server;

    private final Set<String> suspectKeys;

    @SuppressWarnings("ReferenceEquality") // A heartbeat may confirm the same setup, and then makes an equal one.
    public boolean isUpToDate(Setup current) {
        return current != outdated;
    }

    /** Tells whether locks are copied to one ledger for the whole server. A Cluster node's slots have their own too. */
    public boolean hasServerLedger(Eviction eviction) {
        return switch (layout) {
            case SINGLE -> eviction != Eviction.NO_EVICTION;
            case CLUSTER -> eviction == Eviction.ANY_KEY;
            case PROXY -> false;
        };
    }

    /** Tells whether a lock's script can tell the heartbeats of its slot's ledger, so that they sweep that. */
    public boolean indexesLedgers() {
        return layout == Layout.CLUSTER && identity.bearsScriptsAcrossSlots();
    }

    public void answeredAfter(long nanos) {
        roundTripNanos = nanos;
        shortestRoundTripNanos = Math.min(shortestRoundTripNanos, nanos);
    }

    public long shortestRoundTripNanos() {
        return shortestRoundTripNanos;
    }

    boolean isClusterNode() {
        return !node.isEmpty();
    }

    public int homeSlot() {
        return server.homeSlot();
    }

    /** A Cluster node refuses keys from two slots when they are declared, but lets a script use any that it owns. */
    public boolean mayUseUndeclaredKeys(long now) {
        return layout == Layout.CLUSTER && now >= declaresKeysUntil && identity.bearsScriptsAcrossSlots();
    }

    /** Slots are moving, or this server allows a script only one. Its answer to declared keys will say which. */
    public void refusedUndeclaredKeys(long now) {
        declaresKeysUntil = now + DECLARING_NANOS;
    }

    /** Tells whether this server is sure to refuse what was meant for that one. */
    public boolean isOtherServerThan(PrimaryConnection other) {
        return layout != Layout.PROXY
                && !identity.isAnonymous()
                && !other.identity.isAnonymous()
                && !identity.id().equals(other.identity.id());
    }

    /** Makes the next handshake check the server of this lock too, since a proxy may have put it on another. */
    public void suspect(String lock) {
        suspectKeys.add(lock);
    }

    List<byte[]> recoveryKeys() {
        return List.of(recordKey, membersKey, ledgerKey, ledgerIndexKey);
    }
}
