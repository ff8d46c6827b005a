package io.github.redislock.internal.trust;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.trust.Look.Eviction;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How far one process may believe the primary of one shard.
 *
 * <p>A restart, a failover that lost writes, a jump of the clock and an evicted ledger are one event: the server may
 * have forgotten locks. It starts a new <em>epoch</em>, which begins with a <em>grace</em>. During the grace nothing
 * is granted, and holders put their keys back. The {@link Witness} records both, so that every process honours them.
 *
 * <p>A new connection is {@linkplain #examine examined} until it is accepted, and then {@linkplain #observe looked at}
 * every heartbeat. Any doubt ends the connection. Each grant and renewal is {@linkplain #judge judged} when its reply
 * comes. It counts if every replica has it, or if the {@link ReplicaPromise} has run out and the <em>authority</em>
 * (most Sentinels, most Cluster primaries, or a new connection to the configured address) still names this primary.
 */
public final class ServerTrust {

    /** What the caller must do next. */
    public sealed interface Step {}

    /** Replace the witness that was read with this one, unless it has changed. Then examine or look again. */
    public record Write(Witness witness) implements Step {}

    /** The steps that carry no data. */
    public enum Plain implements Step {
        PROCEED,
        /** Examine the server again when the authority has named it. */
        AWAIT_AUTHORITY,
        /** Give the connection up, and examine a new one. */
        RECONNECT
    }

    /** Whether a grant or renewal counts. */
    public enum Verdict {
        CONFIRMED,
        /** Judge it again after the next look. */
        NEEDS_A_LOOK,
        /** Judge it again after the authority's next answer. */
        NEEDS_THE_AUTHORITY,
        /** Judge it again after each look, without hurrying them. */
        TOO_SOON,
        /** Too few replicas have it. */
        UNCONFIRMED
    }

    /** The server forgot its locks at some time between these two. */
    public record Gap(long from, long to) {}

    private record Progress(long at, long offset) {}

    /** Left alone, a replica acknowledges once a second. */
    private static final long ACK_PERIOD = 1200;

    static final long NEVER = -1_000_000_000_000L;

    private final Timing timing;
    private final Set<Rule> rules;

    @GuardedBy("this")
    private final Deque<Progress> progress = new ArrayDeque<>();

    @GuardedBy("this")
    private @Nullable Acquaintance primary;

    @GuardedBy("this")
    private int replicas;

    @GuardedBy("this")
    private int keepingUp;

    @GuardedBy("this")
    private boolean open;

    @GuardedBy("this")
    private String openedEpoch = "";

    @GuardedBy("this")
    private long suspiciousUntil = NEVER;

    @GuardedBy("this")
    private long promiseAssumedUntil = NEVER;

    @GuardedBy("this")
    private long stragglersUntil = NEVER;

    @GuardedBy("this")
    private long epochSeenAt = NEVER;

    @GuardedBy("this")
    private long heardAt = NEVER;

    @GuardedBy("this")
    private long intactAt = NEVER;

    @GuardedBy("this")
    private boolean regranted;

    @GuardedBy("this")
    private long promiseEndedAt = Long.MAX_VALUE;

    @GuardedBy("this")
    private long vouchedAt = NEVER;

    @GuardedBy("this")
    private long reliedOnAuthorityAt = NEVER;

    public ServerTrust(Timing timing) {
        this(timing, EnumSet.allOf(Rule.class));
    }

    ServerTrust(Timing timing, Set<Rule> rules) {
        this.timing = timing;
        this.rules = rules;
    }

    /**
     * Judges a new connection.
     *
     * @param unusedEpoch a name for the new epoch, should one be needed
     */
    public synchronized Step examine(Survey survey, String unusedEpoch) {
        Look look = survey.look();
        Examination examination = new Examination(timing, rules, survey, primary);
        Witness witness = examination.continuation();
        regranted |= witness == null && examination.mayHaveRegranted();
        if (witness == null) {
            return examination.needsTheAuthority()
                    ? Plain.AWAIT_AUTHORITY
                    : new Write(examination.newEpoch(unusedEpoch));
        } else if (!witness.equals(look.witness()) || (witness.ledger() && !survey.hasLedger())) {
            return new Write(witness);
        }
        long suspicion = examination.suspicion();
        if (primary == null || !primary.witness.epoch().equals(witness.epoch())) {
            epochSeenAt = regranted ? NEVER : look.answeredAt();
            intactAt = heardAt;
        }
        if (!examination.same && witness.promise().size() > 0 && witness.graceUntil() > look.serverTime()) {
            stragglersUntil = look.answeredAt() + timing.freshness();
        }
        if (primary == null || !examination.same || primary.clockJumped) {
            primary = new Acquaintance(survey, witness);
            progress.clear();
            vouchedAt = NEVER;
            promiseEndedAt = Long.MAX_VALUE;
        }
        primary.clock.read(look.askedAt(), look.answeredAt(), look.serverTime());
        primary.history = survey.history();
        primary.evictions = survey.evictions();
        primary.clusterSlot = survey.clusterSlot();
        if (suspicion > 0) {
            suspiciousUntil = look.answeredAt() + suspicion;
            promiseAssumedUntil = look.answeredAt() + Math.min(suspicion, timing.patience());
        }
        regranted = false;
        primary().waitsForReplicas = survey.canWait();
        take(look, witness);
        return Plain.PROCEED;
    }

    /** Takes in a heartbeat on the accepted connection. */
    public synchronized Step observe(Look look) {
        Witness known = primary().witness;
        Witness found = look.witness();
        if (!isSteady(look.askedAt(), look.answeredAt(), look.serverTime())
                || found == null
                || !found.epoch().equals(known.epoch())
                || found.ledger() != known.ledger()
                || (look.eviction() != Eviction.NONE && !found.ledger())) {
            return Plain.RECONNECT;
        }
        List<String> current = take(look, found);
        long now = look.serverTime();
        if (now < found.writtenAt() - ServerClock.TOLERANCE) {
            return new Write(open ? found.movedBackTo(now).withGraceUntil(now) : found.movedBackTo(now));
        }
        ReplicaPromise promise = found.promise().including(look.replicasAt(0), now, timing);
        if (primary().waitsForReplicas && promise.size() > 0 && current.size() >= promise.size()) {
            // One write a heartbeat is enough, however many processes there are.
            boolean due = promise.until() - now < timing.patience() - timing.heartbeat() / 2;
            boolean acknowledged = look.replicasAt(promise.offset() + 1).size() >= promise.size();
            promise = due && acknowledged ? promise.extended(now, look.offset(), timing) : promise;
        } else if (look.eviction() != Eviction.UNKNOWN && isVouchedFor(look.answeredAt())) {
            promise = promise.withoutTheLongGone(current, now);
        }
        // A replica shows that it can acknowledge only once something has been written.
        boolean untried = look.offset() == 0 && !look.replicas().isEmpty();
        return promise.equals(found.promise()) && !untried
                ? Plain.PROCEED
                : new Write(found.withWrittenAt(now).withPromise(promise));
    }

    /** Takes in the server's time from a script's reply. If it returns false, ignore that reply and reconnect. */
    public synchronized boolean readClock(long askedAt, long answeredAt, long serverTime) {
        boolean steady = isSteady(askedAt, answeredAt, serverTime);
        if (steady) {
            heardAt = Math.max(heardAt, Math.min(answeredAt, askedAt + ServerClock.TOLERANCE) + 1);
        }
        return steady;
    }

    @GuardedBy("this")
    private boolean isSteady(long askedAt, long answeredAt, long serverTime) {
        Acquaintance server = primary();
        server.clockJumped |=
                server.clock.read(askedAt, answeredAt, serverTime) && rules.contains(Rule.CLOCK_JUMPS_COUNT);
        return !server.clockJumped;
    }

    /**
     * The authority named the accepted primary, in answer to a question asked at {@code askedAt}.
     *
     * @param healthy false if it is about to be replaced
     */
    public synchronized void named(long askedAt, boolean healthy) {
        primary().namedAt = Math.max(primary().namedAt, askedAt);
        vouchedAt = healthy ? Math.max(vouchedAt, askedAt) : vouchedAt;
    }

    /** Nothing was listening at the accepted primary's own address. */
    public synchronized void refusedToConnect(long askedAt, long answeredAt) {
        primary().refusedToConnect(askedAt, answeredAt, timing);
    }

    /** The server turned out to deny WAIT. */
    public synchronized void cannotWait() {
        primary().waitsForReplicas = false;
    }

    /** Returns how many replicas a grant or renewal that is sent now should wait for. */
    public synchronized int acksWanted() {
        return !primary().waitsForReplicas ? 0 : promiseEndedAt == Long.MAX_VALUE ? replicas : keepingUp;
    }

    /** Judges a grant or renewal that {@code acks} replicas had when its reply came. */
    public synchronized Verdict judge(long answeredAt, int acks) {
        if (primary().lookedAt + timing.freshness() < answeredAt && rules.contains(Rule.LOOK_OFTEN)) {
            return Verdict.NEEDS_A_LOOK;
        } else if (primary().lookedAt < stragglersUntil && rules.contains(Rule.RENEWALS_OUTLAST_STRAGGLERS)) {
            return Verdict.TOO_SOON;
        } else if (acks >= replicas) {
            return Verdict.CONFIRMED;
        }
        boolean promised = primary().waitsForReplicas && rules.contains(Rule.KEEP_THE_PROMISE);
        if (promised && promiseEndedAt == Long.MAX_VALUE) {
            return Verdict.UNCONFIRMED;
        }
        reliedOnAuthorityAt = answeredAt;
        if (primary().lookedAt + timing.freshness() < vouchedAt && rules.contains(Rule.LOOK_OFTEN)) {
            return Verdict.NEEDS_A_LOOK; // It may have been replaced and then promoted again in between.
        }
        // An answer from before the promise ended could be from before a failover that relied on the promise.
        boolean vouched = isVouchedFor(answeredAt) && (!promised || vouchedAt >= promiseEndedAt);
        return vouched || !rules.contains(Rule.ASK_THE_AUTHORITY) ? Verdict.CONFIRMED : Verdict.NEEDS_THE_AUTHORITY;
    }

    /** Tells whether the authority should be asked now: a failover may be under way, or its answer is needed. */
    public synchronized boolean wantsTheAuthority(long now) {
        if (primary == null) {
            return false;
        } else if (keepingUp < replicas && promiseEndedAt == Long.MAX_VALUE) {
            return true;
        }
        boolean inUse = now - reliedOnAuthorityAt < timing.patience();
        return inUse
                && (now - vouchedAt >= timing.heartbeat()
                        || (primary().waitsForReplicas && vouchedAt < promiseEndedAt));
    }

    /** Returns roughly how much longer nothing may be granted. It is zero only once a look has shown that. */
    public synchronized long graceLeft(long now) {
        if (primary == null) {
            return 0;
        }
        long recorded = open ? 0 : Math.max(1, primary.witness.graceUntil() - primary.clock.earliestAt(now));
        return Math.max(recorded, suspiciousUntil - now);
    }

    /** Returns when the server forgot, if holders may put their keys back now. */
    public synchronized @Nullable Gap gap(long now) {
        boolean inGrace =
                !open && primary().clock.latestAt(now) < primary().witness.graceUntil();
        return inGrace ? new Gap(intactAt, epochSeenAt) : null;
    }

    /** Shortens a wait for replicas to what is left of the promise, after which they need not be waited for. */
    public synchronized long waitLimit(long now, long limit) {
        long left = primary().witness.promise().until() - primary().clock.earliestAt(now);
        return keepingUp < replicas && promiseEndedAt == Long.MAX_VALUE ? Math.max(1, Math.min(limit, left)) : limit;
    }

    /** Returns when to look next: in a heartbeat, or sooner if the grace or the promise ends. */
    public synchronized long nextLookAt() {
        Acquaintance server = primary();
        long serverTime = server.clock.earliestAt(server.lookedAt);
        long wait = timing.heartbeat();
        wait = open ? wait : Math.min(wait, server.witness.graceUntil() - serverTime);
        wait = server.lookedAt < stragglersUntil ? Math.min(wait, stragglersUntil - server.lookedAt) : wait;
        if (server.witness.promise().runsAt(serverTime)) {
            wait = Math.min(wait, server.witness.promise().until() - serverTime);
        }
        return server.lookedAt + Math.max(10, wait);
    }

    /** Returns a time that the server's clock reaches no later than ours reaches {@code time}. */
    public synchronized long serverTimeAt(long time) {
        return primary().clock.earliestAt(time);
    }

    /** Returns how many replicas could be promoted. */
    public synchronized int replicas() {
        return replicas;
    }

    /** Returns the replicas that are keeping up. */
    @GuardedBy("this")
    private List<String> take(Look look, Witness witness) {
        Acquaintance server = primary();
        ReplicaPromise promise = witness.promise().including(look.replicasAt(0), look.serverTime(), timing);
        if (promise.runsAt(look.serverTime()) || look.answeredAt() < promiseAssumedUntil) {
            promiseEndedAt = Long.MAX_VALUE;
        } else if (promiseEndedAt == Long.MAX_VALUE
                || promise.until() != server.witness.promise().until()) {
            promiseEndedAt = look.answeredAt();
        }
        // A grace that is over does not come back with a clock that is set back.
        boolean sameGrace = witness.epoch().equals(openedEpoch) && witness.graceUntil() <= server.witness.graceUntil();
        open = sameGrace || look.serverTime() >= witness.graceUntil();
        openedEpoch = open ? witness.epoch() : "";
        server.witness = witness;
        server.lookedAt = look.askedAt();
        heardAt = Math.max(heardAt, look.askedAt());
        server.deadFrom = Long.MAX_VALUE;
        server.deadUntil = NEVER;
        List<String> current = look.replicasAt(offsetThatIsDue(look));
        replicas = promise.size();
        keepingUp = current.size();
        return current;
    }

    /** Returns an offset that every replica which is keeping up has acknowledged by now. */
    @GuardedBy("this")
    private long offsetThatIsDue(Look look) {
        progress.add(new Progress(look.askedAt(), look.offset()));
        Progress due = null;
        while (progress.element().at() <= look.askedAt() - ACK_PERIOD) {
            due = progress.remove();
        }
        if (due == null) {
            return 0;
        }
        progress.addFirst(due);
        return due.offset();
    }

    @GuardedBy("this")
    private boolean isVouchedFor(long time) {
        return vouchedAt + timing.freshness() >= time;
    }

    @GuardedBy("this")
    private Acquaintance primary() {
        return requireNonNull(primary, "no server has been accepted");
    }
}
