package io.github.redislock.internal.recovery;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** Rule 3: what this process knows of the server that it reached last, and whether that gives a reason to doubt it. */
final class KnownPrimary {

    private final Member member;
    private @Nullable ServerSnapshot server;
    private @Nullable ServerClock clock;
    private boolean veteran;
    private long epoch;

    /** As of the last heartbeat, if that found this same server open; otherwise -1. */
    private long evictions = -1;

    private long tokenFloor;
    private @Nullable Cause doubt;
    private int doubts;

    KnownPrimary(Member member) {
        this.member = member;
    }

    /** Starts from the knowledge that another primary had its slots before. */
    void inherit(KnownPrimary earlier) {
        veteran = earlier.veteran || earlier.epoch != 0;
    }

    long epoch() {
        return epoch;
    }

    boolean isInDoubt() {
        return doubt != null;
    }

    void doubt(Cause cause) {
        doubt = cause;
        doubts++;
    }

    void connected(ServerSnapshot reached) {
        ServerSnapshot before = server;
        server = reached;
        boolean sameId = before != null && before.id().equals(reached.id());
        boolean sameHome = before != null && before.homeSlot() == reached.homeSlot();
        veteran |= before != null && !(sameId && sameHome);
        evictions = sameId && sameHome && !reached.id().isEmpty() ? evictions : -1;
        boolean excused = standing() == Heartbeat.Standing.ASSUMES_NEW;
        if (clock != null) {
            // A successor whose clock is ahead ends leases early, just as a jump does.
            readClock(reached.askedAt(), reached.answeredAt(), reached.time());
        } else if (reached.time() > reached.wallTime() + Timing.USUAL_SKEW
                && !excused
                && member.follows(Rule.CLOCK_JUMPS_COUNT)) {
            doubt(Cause.CLOCK);
        }
        if (!sameId) {
            clock = new ServerClock(reached.askedAt(), reached.answeredAt(), reached.time());
        }
        if (reached.id().isEmpty()
                && !reached.inUse()
                && !excused
                && member.follows(Rule.ANONYMOUS_CONNECTIONS_COUNT)) {
            doubt(Cause.ANONYMOUS);
        } else if (sameId && !sameHome) {
            doubt(Cause.RECORD_MOVED);
        }
    }

    /** Returns false if the clock has jumped forward. If it has gone back, fencing tokens must not follow it. */
    boolean readClock(long askedAt, long answeredAt, long serverTime) {
        ServerClock known = clock();
        if (serverTime < known.earliestAt(askedAt)) {
            // Others may go on taking tokens from the old clock for as long as they believe its server.
            tokenFloor = Math.max(tokenFloor, known.latestAt(answeredAt) + Timing.BELIEF);
        }
        boolean jumped = known.read(askedAt, answeredAt, serverTime) && member.follows(Rule.CLOCK_JUMPS_COUNT);
        if (jumped) {
            doubt(Cause.CLOCK);
        }
        return !jumped;
    }

    void describeTo(Heartbeat.HeartbeatBuilder heartbeat) {
        boolean mayCount = (epoch == 0 && !veteran) || !member.follows(Rule.ONLY_NEWCOMERS_COUNT_FROM_THE_START);
        heartbeat
                .epoch(epoch)
                .standing(standing())
                .age(mayCount ? requireNonNull(server).age() : 0)
                .doubt(doubt)
                .doubts(doubts)
                .evictions(evictions)
                .tokenFloor(tokenFloor);
    }

    /** The server has heard what that heartbeat doubted. */
    void delivered(Heartbeat sent) {
        doubt = sent.doubts() == doubts ? null : doubt;
    }

    /** Tells whether a new epoch only shows that this same server was flushed, which is an order to forget. */
    boolean wasFlushed(ServerState state) {
        boolean nothingEvicted = state.eviction() != ServerState.Eviction.ANY_KEY || state.evictions() == evictions;
        return evictions >= 0
                && nothingEvicted
                && !state.recovering()
                && (state.cause() == Cause.FLUSH || state.cause() == Cause.FIRST_START);
    }

    void take(ServerState state) {
        veteran |= epoch != 0 && epoch != state.epoch();
        epoch = state.epoch();
        evictions = state.recovering() || requireNonNull(server).id().isEmpty() ? -1 : state.evictions();
        tokenFloor = Math.max(tokenFloor, state.tokenFloor());
    }

    ServerClock clock() {
        return requireNonNull(clock, "no server has been reached");
    }

    private Heartbeat.Standing standing() {
        if (veteran && member.follows(Rule.ONLY_NEWCOMERS_COUNT_FROM_THE_START)) {
            return Heartbeat.Standing.VETERAN;
        }
        return member.assumesNewRedis && epoch == 0 ? Heartbeat.Standing.ASSUMES_NEW : Heartbeat.Standing.NEWCOMER;
    }
}
