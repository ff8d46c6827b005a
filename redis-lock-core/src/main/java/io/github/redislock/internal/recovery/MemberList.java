package io.github.redislock.internal.recovery;

import java.util.HashSet;
import java.util.Set;

/** Rule 2: this process's copy of one primary's member list, and how far it has come with joining that. */
final class MemberList {

    private final Member member;
    private Set<String> names = Set.of();
    private long version;
    private long awaits;
    private long seenByAllAt = Long.MAX_VALUE;
    private boolean joined;
    private long completeUntil = Timing.NEVER;
    private boolean flushed;

    MemberList(Member member) {
        this.member = member;
    }

    /** Starts as the list of the primary whose slots this one has taken over. */
    void inherit(MemberList earlier) {
        names = earlier.names;
        joined = earlier.joined;
        completeUntil = earlier.completeUntil;
    }

    boolean hasJoined() {
        return joined || !member.follows(Rule.JOIN_FIRST);
    }

    /** Returns the instant after which the authority must be asked for the join to end, if that is all that is left. */
    long seenByAllAt() {
        return joined ? Long.MAX_VALUE : seenByAllAt;
    }

    int size() {
        return names.size();
    }

    Member.Copy copy(long now, boolean inSession) {
        boolean fresh = hasJoined() && inSession && now < completeUntil;
        return new Member.Copy(names, member.follows(Rule.COPY_MUST_BE_FRESH) ? fresh : !names.isEmpty());
    }

    /** The server has a new list. If the last was flushed, nobody will be asked for its names, so they are offered. */
    void newEpoch(boolean afterFlush) {
        flushed = afterFlush;
        version = 0;
        restartJoin();
    }

    /** After a session has ended, the others may have dropped this process's name. */
    void sessionEnded() {
        joined = false;
        restartJoin();
    }

    void describeTo(Heartbeat.HeartbeatBuilder heartbeat) {
        heartbeat
                .version(flushed ? 0 : version)
                .awaits(joined ? 0 : awaits)
                .refill(flushed)
                .names(flushed ? names : Set.of());
    }

    /** Returns whether the server should hear from this process again at once. */
    boolean take(Heartbeat sent, ServerState state, long now) {
        flushed &= !(sent.refill() && sent.epoch() == state.epoch());
        boolean whole = !state.recovering() && !flushed;
        if (!state.members().isEmpty()) {
            Set<String> next = new HashSet<>(state.members());
            next.addAll(whole ? Set.of() : names);
            names = next;
            version = state.version();
        }
        if (whole || now < completeUntil) {
            completeUntil = sent.sentAt() + Timing.GRACE - Timing.MARGIN;
        }
        boolean beganToWait = !joined && !state.recovering() && join(sent, state, now);
        return beganToWait || !state.members().isEmpty();
    }

    /** Rule 2. Returns whether the wait for acknowledgements has just begun. */
    private boolean join(Heartbeat sent, ServerState state, long now) {
        if (awaits == 0) {
            awaits = state.version();
            return true;
        } else if (sent.awaits() == awaits && state.acknowledged() != ServerState.Acknowledged.NOT_YET) {
            seenByAllAt = Math.min(seenByAllAt, now);
            joined = state.acknowledged() == ServerState.Acknowledged.BY_ALL || !member.follows(Rule.ASK_AFTER_JOINING);
        }
        joined |= sent.namedAt() > seenByAllAt;
        return false;
    }

    private void restartJoin() {
        awaits = 0;
        seenByAllAt = Long.MAX_VALUE;
    }
}
