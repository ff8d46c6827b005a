package io.github.redislock.internal.recovery;

import lombok.Builder;

/**
 * What a new connection found out about its server.
 *
 * @param id changes when it restarts or is promoted; empty if it will not say who it is
 * @param homeSlot the hash slot in which it keeps the lock's own records
 * @param age it has had all the keys, and been the primary, for at least this long; zero if that cannot be told
 * @param inUse whether another process has sent it a heartbeat meanwhile, and so has not doubted it or has said so
 * @param wallTime this machine's time of day
 */
@Builder
public record ServerSnapshot(
        String id, int homeSlot, long age, boolean inUse, long askedAt, long answeredAt, long time, long wallTime) {}
