package io.github.redislock.internal.trust;

import org.jspecify.annotations.Nullable;

/** What this process knows of the primary that it accepted last. It outlives the connection, to judge the next one. */
final class Acquaintance {

    final String server;
    final ServerClock clock;

    Witness witness;
    String history = "";

    @Nullable
    Integer clusterSlot;

    long lookedAt;
    long evictions;
    boolean waitsForReplicas;

    /** Set from a forward jump of the clock until a grace has answered it. */
    boolean clockJumped;

    /** From when to when every attempt to connect found nothing listening. */
    long deadFrom = Long.MAX_VALUE;

    long deadUntil = ServerTrust.NEVER;

    /** When the authority last named it. */
    long namedAt = ServerTrust.NEVER;

    Acquaintance(Survey survey, Witness witness) {
        Look look = survey.look();
        this.server = survey.server();
        this.clock = new ServerClock(look.askedAt(), look.answeredAt(), look.serverTime());
        this.witness = witness;
    }

    /** Tells whether a new connection has reached this same run of the server. */
    boolean isAt(Survey survey) {
        if (!server.isEmpty() && !survey.server().isEmpty()) {
            return survey.isOf(server);
        }
        Witness found = survey.look().witness();
        return survey.marked() && found != null && found.epoch().equals(witness.epoch());
    }

    void refusedToConnect(long askedAt, long answeredAt, Timing timing) {
        // After a longer gap, a restarted server may have been at work in between.
        if (answeredAt >= deadUntil + timing.patience()) {
            deadFrom = answeredAt;
        }
        deadUntil = askedAt;
    }

    /**
     * Returns the time, on our clock, before which nobody can have counted a lease that a replica lacks. A dead primary
     * confirms nothing, so its promise stays good while it stays dead and no other primary is named.
     */
    long promiseHoldsUntil(ReplicaPromise promise, Timing timing) {
        long promised = Math.min(clock.whenItShows(promise.until()), lookedAt + timing.patience());
        return deadFrom < promised ? Math.max(promised, Math.min(deadUntil, namedAt) + timing.patience()) : promised;
    }
}
