package io.github.redislock.internal.recovery;

import static io.github.redislock.internal.recovery.StoredList.ANSWERED;
import static io.github.redislock.internal.recovery.StoredList.NONE;
import static io.github.redislock.internal.recovery.StoredList.UNANSWERED;

import io.github.redislock.internal.recovery.Heartbeat.Standing;
import io.github.redislock.internal.recovery.ServerState.Acknowledged;
import io.github.redislock.internal.recovery.ServerState.Eviction;
import io.github.redislock.internal.recovery.StoredList.Entry;
import java.util.List;
import java.util.Set;

/** One run of heartbeat.lua, function for function. The ids of servers behind a sharding proxy are left out. */
final class HeartbeatScript {

    private static final long GAINS_WAIT = 2000;
    private static final Acknowledged[] ACKNOWLEDGED = Acknowledged.values();
    private static final List<Eviction> EVICTION = List.of(Eviction.values());

    /** Is told what only the server can see. */
    interface Observer {

        void recoveryBegan(SimulatedServer server);

        /** Is called while the record and the list still describe the roll call. */
        void rollCallEnds(SimulatedServer server, SlotData home);
    }

    private final SimulatedServer server;
    private final Heartbeat sent;
    private final Set<ServerRule> rules;
    private final Observer observer;
    private final SlotData home;
    private final SlotData.RecoveryRecord r;
    private final StoredList members;
    private final Entry me;
    private final long now;
    private final int named;
    private final int owned;
    private final long evictions;
    private long micros;

    HeartbeatScript(SimulatedServer server, int homeSlot, Heartbeat sent, Set<ServerRule> rules, Observer observer) {
        this.server = server;
        this.sent = sent;
        this.rules = rules;
        this.observer = observer;
        this.home = server.data[homeSlot];
        this.r = home.record;
        this.members = home.members;
        this.me = members.entry(sent.member());
        this.now = server.time();
        this.named = Masks.of(sent.slots());
        this.owned = server.cluster ? ownedSlots() : named;
        this.evictions = server.eviction != Eviction.ANY_KEY ? 0 : server.id.isEmpty() ? now : server.evictions;
    }

    /** Returns null where the script answers with the time alone. */
    ServerState run() {
        Cause cause = causeForDoubt();
        boolean needsBelief = (cause != null || r.call == 0) && follows(ServerRule.ONLY_BELIEVERS_BEGIN);
        if (now > sent.deadline() || me.left != NONE || (needsBelief && !sent.believed())) {
            return null;
        } else if (now < r.at && follows(ServerRule.FOLLOW_THE_CLOCK_BACK)) {
            followTheClockBack();
        }
        if (cause != null) {
            beginRecovery(cause);
        }
        followTheSlots();
        int acknowledged = keepMemberList();
        if (r.call != 0) {
            recordAnswer();
            if (mayEndRollCall()) {
                endRollCall();
            }
        }
        r.floor = Math.max(r.floor, sent.tokenFloor());
        r.at = now;
        return reply(acknowledged);
    }

    private int ownedSlots() {
        return follows(ServerRule.MIGRATING_SLOTS_ARE_NOT_OWNED) ? server.slots & ~server.migrating : server.slots;
    }

    private void followTheClockBack() {
        r.began += now - r.at;
        r.from += now - r.at;
        members.entries.forEach(entry -> entry.heard = Math.min(entry.heard, now));
    }

    private Cause causeForDoubt() {
        Cause doubt = sent.doubt();
        if (r.epoch == 0 && !members.exists()) {
            boolean nothingEvicted =
                    sent.evictions() >= 0 && (server.eviction != Eviction.ANY_KEY || evictions == sent.evictions());
            if (doubt == null && nothingEvicted && !(server.cluster && follows(ServerRule.NO_FLUSH_ON_A_CLUSTER))) {
                return Cause.FLUSH;
            } else if (sent.standing() != Standing.VETERAN && sent.epoch() == 0) {
                return Cause.FIRST_START;
            }
            return doubt != null ? doubt : sent.evictions() >= 0 ? Cause.EVICTION : Cause.EMPTY_SERVER;
        } else if (r.epoch != 0 && isOtherServer() && follows(ServerRule.OTHER_SERVER_COUNTS)) {
            return Cause.OTHER_SERVER;
        } else if (r.epoch == 0 || (lacksAStamp() && follows(ServerRule.EVICTION_COUNTS))) {
            return Cause.EVICTION;
        } else if (EVICTION.indexOf(server.eviction) > r.eviction) {
            return Cause.POLICY;
        } else if (isUnattended() && follows(ServerRule.UNATTENDED_COUNTS)) {
            return Cause.UNATTENDED;
        }
        return doubt;
    }

    private boolean isOtherServer() {
        return !server.id.isEmpty() && !server.id.equals(r.server);
    }

    private boolean lacksAStamp() {
        return members.stamp != r.epoch || (r.eviction != 0 && !home.stamps.contains(r.epoch));
    }

    private boolean isUnattended() {
        return server.cluster && r.at < now - Timing.BELIEF && !members.names().isEmpty();
    }

    private void beginRollCall(Cause cause, int slots) {
        r.grace = r.call != 0 ? r.grace : Timing.GRACE;
        r.longestSeen = r.call != 0 ? r.longestSeen : Timing.GRACE;
        for (Entry entry : members.entries) {
            if (entry.heard != NONE) {
                allowFor(entry);
            }
        }
        micros = micros == 0 ? server.micros() : micros;
        r.call = micros;
        r.cause = cause;
        r.calling = slots;
        r.began = now;
        r.from = now;
        r.complete = false;
        r.full = false;
        members.forgetTheRollCall();
    }

    private void allowFor(Entry entry) {
        r.longestSeen = Math.max(r.longestSeen, entry.grace);
        r.grace = follows(ServerRule.LONGEST_GRACE) ? Math.max(r.grace, entry.grace) : r.grace;
    }

    private void endRollCall() {
        observer.rollCallEnds(server, home);
        r.absent = members.unanswered();
        r.open |= r.calling;
        r.calling = 0;
        r.call = 0;
        r.recovering = false;
        r.ended = now;
        r.version++;
        members.forgetTheRollCall();
    }

    private void beginRecovery(Cause cause) {
        boolean replaced = isOtherServer() && !r.server.isEmpty();
        beginRollCall(cause, owned & named);
        home.stamps.remove(Long.valueOf(r.epoch));
        r.eviction = Math.max(EVICTION.indexOf(server.eviction), replaced ? 0 : r.eviction);
        r.epoch = r.call;
        r.server = server.id;
        r.open = 0;
        r.recovering = true;
        r.version = 0;
        members.startAgain(r.epoch);
        if (r.eviction != 0) {
            home.stamps.add(r.epoch);
        }
        observer.recoveryBegan(server);
        boolean assumed = cause == Cause.FIRST_START || cause == Cause.OTHER_SERVER;
        if (cause == Cause.FLUSH || (sent.standing() == Standing.ASSUMES_NEW && assumed)) {
            endRollCall();
        } else if (cause == Cause.FIRST_START && sent.doubt() == null && server.eviction != Eviction.ANY_KEY) {
            r.from = now - sent.age();
        }
    }

    private void followTheSlots() {
        if (server.cluster && follows(ServerRule.LOST_SLOTS_CLOSE)) {
            r.open &= owned;
            r.calling &= owned;
        }
        int covered = r.open | r.calling;
        int wanted = covered | (owned & named);
        if (wanted != covered && !r.recovering && (r.call == 0 || now - r.began > GAINS_WAIT)) {
            if (follows(ServerRule.GAINED_SLOTS_ARE_CLOSED)) {
                beginRollCall(Cause.SLOTS, wanted);
            } else {
                r.open = wanted;
            }
        }
    }

    private void expect(Entry entry) {
        if (entry.left == NONE) {
            entry.called = Math.max(entry.called, UNANSWERED);
            allowFor(entry);
            r.full |= entry.wantsFullGrace && follows(ServerRule.FULL_GRACE);
        }
    }

    private void recordAnswer() {
        expect(me);
        r.from = sent.standing() == Standing.VETERAN ? r.began : r.from;
        if (sent.answer() == r.call) {
            sent.names().forEach(name -> expect(members.entry(name)));
            me.called = ANSWERED;
            r.complete |= sent.complete() || !follows(ServerRule.NEED_A_COMPLETE_COPY);
        }
    }

    private boolean mayEndRollCall() {
        return now >= r.from + r.grace
                || (r.complete && !r.full && (members.allHaveAnswered() || !follows(ServerRule.WAIT_FOR_ALL)));
    }

    private int keepMemberList() {
        boolean current = sent.epoch() == r.epoch;
        boolean joining = StoredList.enrol(me, now);
        boolean changed = members.strikeTheSilent(now, follows(ServerRule.NAMES_LINGER) ? Timing.BELIEF : 0) || joining;
        if (current && sent.refill()) {
            for (String name : sent.names()) {
                Entry entry = members.entry(name);
                changed |= entry.heard == NONE && entry.left == NONE && StoredList.enrol(entry, now);
            }
        }
        r.version += changed ? 1 : 0;
        if (!current || joining) {
            return 0;
        }
        me.acknowledged = sent.version();
        if (sent.awaits() == 0) {
            return 0;
        }
        int seen = follows(ServerRule.ACKNOWLEDGE_THE_LIST) ? members.acknowledgement(sent.awaits(), me, now) : 1;
        boolean mustAsk = (server.cluster && follows(ServerRule.CLUSTER_JOINS_ASK))
                || (now < r.ended + Timing.BELIEF && follows(ServerRule.EARLY_JOINS_ASK));
        return mustAsk ? Math.min(seen, 1) : seen;
    }

    private ServerState reply(int acknowledged) {
        return new ServerState(
                now,
                r.epoch,
                r.recovering,
                r.call,
                r.cause,
                r.began,
                r.from + r.grace,
                r.ended,
                Masks.slots(r.open),
                Masks.slots(r.calling),
                r.call != 0 && me.called == ANSWERED,
                r.absent,
                r.version,
                !r.recovering && (sent.epoch() != r.epoch || sent.version() != r.version) ? members.names() : Set.of(),
                ACKNOWLEDGED[acknowledged],
                EVICTION.get(r.eviction),
                evictions,
                r.floor,
                false);
    }

    private boolean follows(ServerRule rule) {
        return rules.contains(rule);
    }
}
