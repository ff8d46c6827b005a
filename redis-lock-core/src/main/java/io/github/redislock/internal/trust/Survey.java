package io.github.redislock.internal.trust;

import lombok.Builder;
import org.jspecify.annotations.Nullable;

/**
 * What a new connection found out about its server.
 *
 * @param server identifies this run of the server, and after a slash its last promotion; empty if it would not say
 * @param age the server has run for at least this long
 * @param history its replication id
 * @param formerHistory the replication id that it had before that; empty unless it may once have been a replica
 * @param marked whether its script cache, which a restart empties, has the marker of the witness's epoch
 * @param clusterSlot the slot of its witness and ledger, if it is a Cluster node and that slot can move
 * @param evictions how many keys it has evicted
 * @param loopback whether it was reached on a loopback address
 * @param wallTime this machine's time of day
 * @param listedReplicas how many replicas the Sentinels or the Cluster list for it
 * @param canWait whether this connection may wait for replicas
 * @param vouched whether the authority has named it as the primary
 */
@Builder
public record Survey(
        Look look,
        String server,
        long age,
        String history,
        String formerHistory,
        boolean marked,
        boolean hasLedger,
        @Nullable Integer clusterSlot,
        long evictions,
        boolean loopback,
        long wallTime,
        int listedReplicas,
        boolean canWait,
        boolean vouched) {

    boolean promoted() {
        return !formerHistory.isEmpty();
    }

    /** A server forgets its promotion after an hour without replicas, and is still the same one. */
    boolean isOf(String recordedServer) {
        return recordedServer.equals(server) || recordedServer.startsWith(server + "/");
    }
}
