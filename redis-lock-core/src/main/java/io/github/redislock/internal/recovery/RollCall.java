package io.github.redislock.internal.recovery;

import java.util.BitSet;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Rule 4: this process's part in the roll call that is going on at one primary, if any is. */
final class RollCall {

    private final Member member;

    /** The slots that are being called, by when this process first knew that they are this server's. */
    private final TreeMap<Long, BitSet> knownSince = new TreeMap<>();

    private long call;
    private BitSet closed = Slots.NONE;
    private @Nullable Replay replay;
    private boolean replayed;
    private boolean answered;
    private boolean broughtCompleteCopy;

    RollCall(Member member) {
        this.member = member;
    }

    long call() {
        return call;
    }

    /** Returns the slots that it is to open. */
    BitSet closed() {
        return closed;
    }

    BitSet replaying() {
        return replay == null || replayed ? Slots.NONE : Slots.both(replay.slots(), closed);
    }

    /** Tells whether an answer could be of use, which depends on the copy that it would bring. */
    boolean mayAnswer() {
        return replayed && !(answered && broughtCompleteCopy);
    }

    /** A process that was still joining answers once more, or everybody might have to wait for the whole grace. */
    boolean wantsAnswer(Member.Copy copy) {
        return !answered || (copy.complete() && member.follows(Rule.ANSWER_AGAIN_WHEN_COMPLETE));
    }

    void newEpoch() {
        knownSince.clear();
    }

    void take(Heartbeat sent, ServerState state, BitSet named, long now) {
        if (state.call() != call) {
            call = state.call();
            replay = null;
            replayed = false;
        }
        closed = Slots.without(state.calling(), state.open());
        answered = replayed && state.answered();
        broughtCompleteCopy = answered && (broughtCompleteCopy || (sent.answer() == call && sent.complete()));
        BitSet known = Slots.both(closed, named);
        knownSince.replaceAll((since, slots) -> Slots.both(slots, known));
        knownSince.values().removeIf(BitSet::isEmpty);
        BitSet fresh = Slots.without(known, knownBy(now));
        if (!fresh.isEmpty()) {
            knownSince.merge(now, fresh, Slots::either);
        }
    }

    /** Returns a replay to start now, if there is one. Until the authority agrees, locks may still be taken elsewhere. */
    @Nullable
    Replay nextReplay(BitSet named, long until) {
        boolean agreed = Slots.without(closed, named).isEmpty() || !member.follows(Rule.ANSWER_FOR_NAMED_SLOTS);
        if (call == 0 || replay != null || !agreed) {
            return null;
        }
        replay = new Replay(call, closed, until);
        return replay;
    }

    /** Returns whether that replay was the one that is wanted, and is complete. If it failed, another will begin. */
    @SuppressWarnings("ReferenceEquality") // An earlier attempt may have had the same slots.
    boolean replayEnded(Replay ended, boolean succeeded) {
        if (ended != replay) {
            return false;
        }
        replayed = succeeded;
        replay = succeeded ? replay : null;
        return succeeded;
    }

    /**
     * Rule 3: returns the closed slots in which a heartbeat or renewal counts. Until nobody believes the old server, that
     * could let the key expire and grant it again.
     */
    BitSet settled(long sentAt) {
        return !member.follows(Rule.RENEWALS_PAUSE) ? closed : answered ? knownBy(sentAt - Timing.BELIEF) : Slots.NONE;
    }

    private BitSet knownBy(long instant) {
        BitSet known = Slots.NONE;
        for (BitSet slots : knownSince.headMap(instant, true).values()) {
            known = Slots.either(known, slots);
        }
        return known;
    }
}
