package io.github.redislock.internal.recovery;

import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * This process's session with the primary of one shard, whichever server that is. Six rules keep a lock to one holder.
 * Each has a function, here or in heartbeat.lua.
 *
 * <ol>
 *   <li>{@link #extendSession}: a server is believed only for a short time after the <em>authority</em> has named it.
 *       Each heartbeat extends the session to one grace after that naming, and leases count only within a session.
 *   <li>{@link MemberList#join}: a process takes no lock until every member has its name.
 *   <li>{@code cause_for_doubt}: any doubt starts a recovery, in which the server grants nothing. A process adds what
 *       the server cannot see through {@link KnownPrimary#doubt}.
 *   <li>{@link #answerRollCall}: each process replays its locks, and then answers with its copy of the list.
 *   <li>{@code may_end_roll_call}: the server opens when all have answered and one copy was complete, or else after the grace.
 *   <li>{@link #loseMissedLeases}: a process that comes too late has lost its leases.
 * </ol>
 *
 * <p>Callers report only on the connection that is in use, and have one heartbeat out at a time.
 */
public final class PrimarySession {

    /** How long a heartbeat may be on its way, besides twice the last round trip. */
    private static final long WINDOW = 250;

    private final Member member;
    private final KnownPrimary server;
    private final MemberList members;
    private final RollCall rollCall;

    private boolean connected;
    private boolean closed;
    private long namedAt = Timing.NEVER;
    private BitSet named = Slots.NONE;
    private BitSet everNamed = Slots.NONE;
    private long sentAt = Timing.NEVER;
    private long heardAt = Timing.NEVER;
    private long roundTrip;
    private long endsAt = Timing.NEVER;
    private boolean urgent;
    private long lastCallEnded;
    private long callHeardOfAt = Timing.NEVER;

    /** The last answer on this connection. */
    private @Nullable ServerState state;

    /** The slots in which the server has this process's locks. */
    private BitSet restored = Slots.NONE;

    /** Those of them in which the last heartbeat counted. */
    private BitSet counted = Slots.NONE;

    private volatile Clearance clearance = Clearance.NONE;

    PrimarySession(Member member, @Nullable PrimarySession predecessor) {
        this.member = member;
        this.server = new KnownPrimary(member);
        this.members = new MemberList(member);
        this.rollCall = new RollCall(member);
        if (predecessor != null) {
            server.inherit(predecessor.server);
            members.inherit(predecessor.members);
            endsAt = predecessor.endsAt;
        }
    }

    public Clearance clearance() {
        return clearance;
    }

    public void connected(ServerSnapshot reached) {
        synchronized (member) {
            server.connected(reached);
            roundTrip = reached.answeredAt() - reached.askedAt();
            connected = true;
            urgent = true;
        }
    }

    public void disconnected() {
        synchronized (member) {
            connected = false;
            state = null;
            publish();
        }
    }

    /** The authority, asked at {@code askedAt}, named this server as the primary of these slots. */
    public void named(long askedAt, BitSet slots) {
        synchronized (member) {
            if (askedAt < namedAt) {
                return;
            }
            boolean changed = !slots.equals(named);
            urgent |= changed
                    || askedAt > members.seenByAllAt()
                    || (sentAt >= believedUntil(namedAt) && askedAt > namedAt);
            namedAt = askedAt;
            for (PrimarySession other : changed ? member.primaries : List.<PrimarySession>of()) {
                other.named = Slots.without(other.named, slots);
                other.publish();
            }
            named = slots;
            everNamed = changed ? Slots.either(everNamed, slots) : everNamed;
            publish();
        }
    }

    /** What the authority said was about another server than the next connection may reach. */
    public void forgetNaming() {
        synchronized (member) {
            namedAt = Timing.NEVER;
            publish();
        }
    }

    /** Tells whether heartbeats are of use. A server that is not believed may have a roll call that waits for this process. */
    public boolean wantsHeartbeats(long now, boolean cluster) {
        synchronized (member) {
            // On a Cluster an answer is for the slots that the authority names, so there it has to wait for that. Once
            // its session has ended, the process would only put a name on the list that others have to wait for.
            return !closed && connected && (isNamed(now) || (!cluster && now < endsAt));
        }
    }

    public @Nullable Heartbeat heartbeat(long now, boolean cluster) {
        synchronized (member) {
            if (!wantsHeartbeats(now, cluster)) {
                return null;
            }
            sentAt = now;
            urgent = false;
            Heartbeat.HeartbeatBuilder heartbeat = Heartbeat.builder()
                    .member(member.name)
                    .sentAt(now)
                    .namedAt(namedAt)
                    .slots(named)
                    .believed(isNamed(now))
                    .deadline(server.clock().earliestAt(now + WINDOW + 2 * roundTrip));
            server.describeTo(heartbeat);
            members.describeTo(heartbeat);
            answerRollCall(heartbeat, now);
            return heartbeat.build();
        }
    }

    /** The heartbeat did nothing, because it was late, or was not believed and found no roll call. */
    public void ignored(Heartbeat sent, long serverTime, long now) {
        synchronized (member) {
            roundTrip = now - sent.sentAt();
            readClock(sent.sentAt(), now, serverTime);
        }
    }

    /** Takes in the answer to a heartbeat, and returns a replay to start now, if there is one. */
    public @Nullable Replay heard(Heartbeat sent, ServerState answer, long now) {
        synchronized (member) {
            roundTrip = now - sent.sentAt();
            server.delivered(sent);
            server.readClock(sent.sentAt(), now, answer.time());
            boolean flushed =
                    answer.epoch() != server.epoch() && server.wasFlushed(answer) && endsAt > member.recently(now);
            BitSet kept = answer.epoch() == server.epoch() || flushed ? stillRestored(answer) : Slots.NONE;
            BitSet missed = Slots.without(Slots.both(answer.open(), named), kept);
            doubtIfNeverCalled(missed, answer, now);
            if (closed || server.isInDoubt()) {
                urgent = true;
                publish();
                return null;
            }
            if (answer.epoch() != server.epoch()) {
                beginEpoch(answer, flushed);
            }
            if (answer.call() != rollCall.call() || answer.ended() != lastCallEnded) {
                lastCallEnded = answer.ended();
                callHeardOfAt = now;
            }
            restored = kept;
            loseMissedLeases(missed);
            state = answer;
            heardAt = sent.sentAt();
            server.take(answer);
            rollCall.take(sent, answer, named, now);
            if (sent.believed() || !member.follows(Rule.ONLY_A_BELIEVED_LIST_COUNTS)) {
                extendSession(sent, answer, now);
            } else {
                counted = Slots.NONE;
            }
            Replay replay = rollCall.nextReplay(named, server.clock().whenItShows(answer.until()));
            publish();
            return replay;
        }
    }

    public void replayEnded(Replay replay, boolean succeeded) {
        synchronized (member) {
            if (rollCall.replayEnded(replay, succeeded)) {
                restore(Slots.both(replay.slots(), rollCall.closed()));
                urgent = true;
            }
            publish();
        }
    }

    /** Takes in the server's time from a script's reply. If it returns false, that reply does not count. */
    public boolean readClock(long askedAt, long answeredAt, long serverTime) {
        synchronized (member) {
            boolean steady = server.readClock(askedAt, answeredAt, serverTime);
            if (!steady) {
                urgent = true;
                publish();
            }
            return steady;
        }
    }

    /** Returns how far another server's time shows its clock to be ahead of this one's, or behind it if negative. */
    public long offsetOf(long askedAt, long answeredAt, long otherTime) {
        synchronized (member) {
            ServerClock clock = server.clock();
            return Math.max(0, otherTime - clock.latestAt(answeredAt))
                    + Math.min(0, otherTime - clock.earliestAt(askedAt));
        }
    }

    /** The clock of another server behind the same proxy has jumped forward, so it has ended leases early. */
    public void otherClockJumped() {
        synchronized (member) {
            server.doubt(Cause.CLOCK);
            urgent = true;
            publish();
        }
    }

    /** Runs {@code judge} while no roll call can begin, so that a replay has every lease which it lets count. */
    public <T extends @Nullable Object> T count(Function<Clearance, T> judge) {
        synchronized (member) {
            return judge.apply(clearance);
        }
    }

    /** Returns a time that the server's clock reaches no later than ours reaches {@code time}. */
    public long serverTimeAt(long time) {
        synchronized (member) {
            return server.clock().earliestAt(time);
        }
    }

    /** Returns when the next heartbeat is due, given the usual time between two. */
    public long nextHeartbeatAt(long period) {
        synchronized (member) {
            boolean calm = state != null && state.call() == 0 && members.hasJoined() && counted.equals(named);
            return urgent ? sentAt : sentAt + (calm ? period : Math.min(period, hurry()));
        }
    }

    /** Returns the time between two questions in a hurry. It grows with the fleet, to leave time for the replays. */
    public long hurry() {
        synchronized (member) {
            return Timing.HURRY + members.size();
        }
    }

    /** Tells whether something waits for the authority's next answer. */
    public boolean wantsTheAuthority(long now) {
        synchronized (member) {
            boolean disagree = state != null
                    && !Slots.either(state.open(), state.calling()).equals(named);
            return connected
                    && (!isNamed(now)
                            || disagree
                            || (members.seenByAllAt() != Long.MAX_VALUE && namedAt <= members.seenByAllAt()));
        }
    }

    public boolean isNamed(long now) {
        synchronized (member) {
            return now < believedUntil(namedAt);
        }
    }

    /** Tells whether a lock that the server will not have put back is lost. If not, that replay has failed. */
    public boolean acceptsRefusal(long now) {
        return isNamed(now) || !member.follows(Rule.ONLY_A_BELIEVED_REFUSAL_COUNTS);
    }

    Member.Copy copy(long now) {
        return members.copy(now, now < endsAt);
    }

    BitSet everNamed() {
        return everNamed;
    }

    void close() {
        closed = true;
        publish();
    }

    /** A slot that left the server has to be replayed again if it comes back, and so has one in a new roll call. */
    private BitSet stillRestored(ServerState answer) {
        return Slots.both(
                restored,
                answer.call() == rollCall.call() ? Slots.either(answer.open(), answer.calling()) : answer.open());
    }

    private void beginEpoch(ServerState answer, boolean flushed) {
        members.newEpoch(flushed);
        rollCall.newEpoch();
        if (!answer.recovering() && !flushed) {
            members.sessionEnded();
        }
    }

    /** Rule 4. It answers once its replay is complete. */
    private void answerRollCall(Heartbeat.HeartbeatBuilder heartbeat, long now) {
        Member.Copy copy = rollCall.mayAnswer() ? member.copy(this, rollCall.closed(), now) : null;
        if (copy != null && rollCall.wantsAnswer(copy)) {
            heartbeat
                    .answer(rollCall.call())
                    .names(copy.names())
                    .complete(copy.complete())
                    .refill(false);
        }
    }

    /** Rule 3, for slots that are open although this process has not put its locks back in them. */
    private void doubtIfNeverCalled(BitSet missed, ServerState answer, long now) {
        if (member.follows(Rule.TOO_LATE_LOSES)
                && missed.intersects(member.sessions.lastingPast(member.recently(now)))) {
            server.doubt(Cause.MISSED); // No roll call would have ended yet, so this server has held none for them.
        }
        if (answer.epoch() != server.epoch() && member.holdsUnattended(missed)) {
            server.doubt(Cause.MISSED); // Those outlive a session, but only a roll call can put them back.
        }
    }

    /** Rule 6: others may have been granted what this process held in slots that opened without it. */
    private void loseMissedLeases(BitSet missed) {
        if (!missed.isEmpty()) {
            member.sessions.end(member.follows(Rule.TOO_LATE_LOSES) ? missed : Slots.NONE);
            restore(missed);
        }
    }

    private void restore(BitSet slots) {
        for (PrimarySession other : member.primaries) {
            other.restored = Slots.without(other.restored, slots);
            other.publish();
        }
        restored = Slots.either(restored, slots);
    }

    /** Rule 1. */
    private void extendSession(Heartbeat sent, ServerState answer, long now) {
        if (now >= endsAt) {
            members.sessionEnded();
        }
        urgent |= members.take(sent, answer, now);
        BitSet settled = rollCall.settled(sent.sentAt());
        counted = Slots.both(Slots.both(restored, sent.slots()), Slots.either(answer.open(), settled));
        member.seenOpen(Slots.both(counted, answer.open()));
        long from = member.follows(Rule.SESSION_NEEDS_THE_AUTHORITY) ? sent.namedAt() : sent.sentAt();
        long until = from + member.grace - Timing.MARGIN - member.grace / 1000;
        if (!answer.recovering() || !settled.isEmpty()) {
            endsAt = Math.max(endsAt, until);
        }
        if (members.hasJoined()) {
            // A session begins only in an open slot, because it stands for knowing who else may have one there.
            BitSet live = member.sessions.lastingPast(now);
            BitSet own = Slots.both(counted, Slots.either(answer.open(), live));
            BitSet others = member.follows(Rule.ONLY_THE_OWNER_EXTENDS) ? Slots.NONE : Slots.without(live, named);
            member.sessions.extend(Slots.either(own, others), now, until);
        }
    }

    private long believedUntil(long since) {
        return since + (member.follows(Rule.BELIEF_IS_SHORT) ? Timing.BELIEF : member.grace);
    }

    private void publish() {
        ServerState last = state;
        if (last == null || closed || server.isInDoubt()) {
            clearance = Clearance.NONE;
            return;
        }
        BitSet renewals = Slots.both(Slots.both(counted, restored), named);
        clearance = new Clearance(
                last.epoch(),
                callHeardOfAt,
                believedUntil(Math.min(namedAt, heardAt)),
                members.hasJoined() ? Slots.both(renewals, last.open()) : Slots.NONE,
                renewals,
                restored,
                rollCall.call(),
                rollCall.replaying());
    }
}
