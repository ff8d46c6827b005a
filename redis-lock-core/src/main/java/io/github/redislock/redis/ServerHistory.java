package io.github.redislock.redis;

import io.github.redislock.LockSettings;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one shard's primaries have looked like over time, and so how far to trust the current one.
 *
 * <p>A new primary is trusted only if it was a running replica of the last one, and that one had not been without
 * replicas long enough for anyone to grant unconfirmed. When the last replica goes, every process keeps demanding an
 * acknowledgement for six heartbeats, by which time all the others have seen it go too.
 */
final class ServerHistory {

    private final @Nullable Integer configuredAcks;
    private final long graceNanos;
    private final long heartbeatNanos;

    private String runId = "";
    private String replicationId = "";
    private long lastSeen;
    private long lastSeenWithReplica;
    private boolean hasReplica;
    private boolean acksDenied;
    private long demandAcksUntil;
    private long unconfirmedUntil;
    private long pausedUntil;

    ServerHistory(LockSettings settings) {
        this.configuredAcks = settings.replicaAcks();
        this.graceNanos = Objects.requireNonNullElse(settings.restartGrace(), settings.lease())
                .toNanos();
        this.heartbeatNanos = Environment.heartbeatNanos(settings);
    }

    /** Takes in a new connection's INFO, and returns whether it is another server than the last. */
    synchronized boolean connected(ServerInfo info, long now) {
        boolean changed = !runId.isEmpty() && !runId.equals(info.get("run_id"));
        if (changed && graceNanos > 0 && !inheritedEverything(info, now)) {
            // Others may go on using the old primary for a heartbeat or two longer than we did.
            pausedUntil = now + graceNanos + 2 * heartbeatNanos;
        }
        if (changed || runId.isEmpty()) {
            hasReplica = false;
            demandAcksUntil = 0;
            unconfirmedUntil = 0;
        }
        runId = info.get("run_id");
        observe(info, now);
        return changed;
    }

    synchronized void observe(ServerInfo info, long now) {
        boolean had = hasReplica;
        if (!had && now >= demandAcksUntil && lastSeen > 0) {
            // Until now there was no replica, and others may not notice a new one for a heartbeat or two.
            unconfirmedUntil = now + 2 * heartbeatNanos;
        }
        hasReplica = info.hasReplica();
        if (hasReplica) {
            lastSeenWithReplica = now;
        } else if (had) {
            demandAcksUntil = now + 6 * heartbeatNanos;
        }
        replicationId = info.get("master_replid");
        lastSeen = now;
    }

    /** Returns how many replicas must acknowledge a grant or renewal sent now. */
    synchronized int acksNeeded(long now) {
        if (configuredAcks != null) {
            return configuredAcks;
        }
        return !acksDenied && (hasReplica || now < demandAcksUntil) ? 1 : 0;
    }

    /** The server denies WAIT. Returns whether grants may go on without it. */
    synchronized boolean doWithoutAcks() {
        acksDenied = configuredAcks == null;
        return acksDenied;
    }

    /** Returns how much longer nothing may be granted. */
    synchronized long pauseNanos(long now) {
        return Math.max(0, pausedUntil - now);
    }

    private boolean inheritedEverything(ServerInfo next, long now) {
        // A server that restarts from a snapshot also names the old id, but it was not running back then.
        boolean promoted = replicationId.equals(next.get("master_replid2")) && next.uptimeNanos() >= now - lastSeen;
        if (configuredAcks != null) {
            return promoted && configuredAcks > 0;
        }
        boolean replicated = hasReplica
                ? lastSeen >= unconfirmedUntil
                : demandAcksUntil > 0 && now - lastSeenWithReplica < 4 * heartbeatNanos;
        return promoted && replicated && !acksDenied;
    }
}
