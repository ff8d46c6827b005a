package io.github.redislock.internal.trust;

import static java.util.Objects.requireNonNull;

import io.github.redislock.internal.trust.Look.Eviction;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out, for one new connection, whether its server may have forgotten locks and what the witness should say. */
final class Examination {

    private static final int MAX_COVERED = 8;

    /** Machines that keep time differ by less than this. */
    private static final long USUAL_SKEW = 1000;

    private final Timing timing;
    private final Set<Rule> rules;
    private final Survey survey;
    private final Look look;
    private final long now;
    private final @Nullable Witness found;
    private final @Nullable Acquaintance last;

    /** Whether this is the server that this process accepted last. */
    final boolean same;

    /** Whether the witness was written for this run of this server, and not copied here by a snapshot or a replica. */
    private final boolean belongs;

    private final boolean jumped;
    private final boolean evicted;

    Examination(Timing timing, Set<Rule> rules, Survey survey, @Nullable Acquaintance last) {
        this.timing = timing;
        this.rules = rules;
        this.survey = survey;
        this.look = survey.look();
        this.now = look.serverTime();
        this.found = look.witness();
        this.last = last;
        this.same = last != null && last.isAt(survey);
        this.belongs = found != null
                && ((found.server().isEmpty() || survey.server().isEmpty())
                        ? survey.marked()
                        : survey.isOf(found.server()));
        // A promoted replica whose clock is ahead of its old primary's ends leases early, just as a jump does.
        this.jumped = rules.contains(Rule.CLOCK_JUMPS_COUNT)
                && last != null
                && (last.clockJumped || last.clock.isAhead(look.answeredAt(), now));
        this.evicted = rules.contains(Rule.LEDGER_EVICTION_COUNTS) && (recordsWereEvicted() || ledgerWasLeftBehind());
    }

    /** Returns the witness of an epoch that can go on, or null if a new epoch must begin. */
    @Nullable
    Witness continuation() {
        if (evicted) {
            return null;
        }
        Witness known = last == null ? null : last.witness;
        if (found != null && belongs && (known == null || accountsFor(found, known))) {
            boolean shortened = same && known != null && !known.epoch().equals(found.epoch());
            return shortened && requireNonNull(known).graceUntil() > Math.max(now, found.graceUntil())
                    ? amended(found.withGraceUntil(known.graceUntil()))
                    : amended(found);
        } else if (known != null && same && !jumped) {
            // The same server without its witness was flushed. Others may have promised more than we
            // last read.
            return amended(known.withWrittenAt(now).withPromise(held(known.promise(), timing.patience())));
        }
        return null;
    }

    /** Tells whether a new epoch must wait for the authority: until it switches, others use the old primary. */
    boolean needsTheAuthority() {
        return !survey.vouched() && replicas() > 0 && rules.contains(Rule.GRACE_STARTS_AT_THE_SWITCH);
    }

    Witness newEpoch(String epoch) {
        long grace = grace();
        Witness known = last == null ? null : last.witness;
        long floor = Math.max(found == null ? 0 : found.tokenFloor(), known == null ? 0 : known.tokenFloor());
        if (last != null && last.clock.earliestAt(look.askedAt()) > now) {
            floor = Math.max(floor, last.clock.latestAt(look.answeredAt()) + timing.freshness());
        }
        boolean ledger = look.eviction() != Eviction.NONE;
        return new Witness(epoch, survey.server(), covered(), now, now + grace, floor, ledger, firstPromise());
    }

    /** Returns how long to grant nothing by our own clock, because the server's may have jumped over a grace. */
    long suspicion() {
        if (jumped) {
            return forgetfulGrace();
        }
        boolean inStep = last != null && now > last.clock.earliestAt(look.askedAt()) - ServerClock.TOLERANCE;
        boolean ahead = now > survey.wallTime() + USUAL_SKEW;
        return !same && !inStep && ahead && rules.contains(Rule.NEWCOMERS_WAIT)
                ? timing.shortenedOnLoopback(fullGrace(), survey.loopback())
                : 0;
    }

    /** Tells whether locks may have been granted here since the server forgot ours, which must then stay lost. */
    boolean mayHaveRegranted() {
        return found != null && belongs && !same && found.graceUntil() <= now;
    }

    private boolean accountsFor(Witness witness, Witness known) {
        if (jumped) {
            boolean answered =
                    !witness.epoch().equals(known.epoch()) && (witness.graceUntil() > now || forgetfulGrace() == 0);
            return answered && witness.covers().contains(known.epoch());
        }
        return same || witness.covers().contains(known.epoch());
    }

    private Witness amended(Witness witness) {
        return look.eviction() == Eviction.NONE ? witness : witness.withLedger(true);
    }

    private boolean recordsWereEvicted() {
        boolean evicting = hasEvicted();
        boolean ledgerGone = !survey.hasLedger() && found != null && found.ledger();
        return switch (look.eviction()) {
            case NONE -> false;
            case UNKNOWN -> ledgerGone || (found == null && survey.hasLedger());
            case ANY_KEY -> ledgerGone || ((evicting || !same) && (found == null || !survey.hasLedger()));
            // It never evicts the ledger, but may have evicted locks before there was one.
            case EXPIRING_KEYS -> evicting && belongs && !requireNonNull(found).ledger();
        };
    }

    /** After a resharding, a node's own ledger may be in another slot than before, and lack locks that were evicted. */
    private boolean ledgerWasLeftBehind() {
        // Evictions from before the last connection count too: until the move, the ledger made up for them.
        boolean mayHaveEvicted =
                look.eviction() == Eviction.UNKNOWN || (look.eviction() == Eviction.ANY_KEY && survey.evictions() > 0);
        if (survey.clusterSlot() == null || !mayHaveEvicted) {
            return false;
        } else if (last == null) {
            return !belongs;
        }
        boolean answered = belongs && requireNonNull(found).covers().contains(last.witness.epoch());
        return hasMoved() && !answered;
    }

    private boolean hasEvicted() {
        return survey.evictions() > (same ? requireNonNull(last).evictions : 0);
    }

    private boolean hasMoved() {
        return same && !Objects.equals(requireNonNull(last).clusterSlot, survey.clusterSlot());
    }

    private long grace() {
        // Others follow a move only at their next look at the Cluster, which takes longer than the wait on loopback.
        if (evicted && !jumped && !hasMoved() && (same || (last == null && belongs))) {
            return timing.shortenedOnLoopback(forgetfulGrace(), survey.loopback());
        } else if (last != null) {
            // Whatever was left of the old primary's own grace still has to pass.
            return found != null && inheritedEverything(found, last)
                    ? Math.max(0, found.graceUntil() - found.writtenAt())
                    : forgetfulGrace();
        } else if (!rules.contains(Rule.NEWCOMERS_WAIT)) {
            return 0;
        }
        // Nothing tells a newcomer when a replica was promoted or a key evicted, only when the server started.
        long quietFor = survey.promoted() || evicted ? 0 : survey.age();
        return timing.shortenedOnLoopback(Math.max(0, fullGrace() - quietFor), survey.loopback());
    }

    private long forgetfulGrace() {
        return rules.contains(Rule.GRACE) ? fullGrace() : 0;
    }

    private long fullGrace() {
        boolean stragglers = timing.grace() > 0 && rules.contains(Rule.GRACE_OUTLASTS_STRAGGLERS);
        return timing.grace() + (stragglers ? timing.freshness() : 0);
    }

    /** Tells whether this is a promoted replica that has acknowledged every lease that anybody counted. */
    private boolean inheritedEverything(Witness found, Acquaintance last) {
        if (same || jumped || evicted || !survey.promoted()) {
            return false;
        }
        ReplicaPromise promise = found.promise();
        boolean copied = !last.server.isEmpty()
                && last.waitsForReplicas
                && found.epoch().equals(last.witness.epoch())
                && promise.size() > 0;
        boolean firm = promise.firmFrom() <= found.writtenAt() && promise.runsAt(found.writtenAt());
        boolean inTime = look.answeredAt() < last.promiseHoldsUntil(promise, timing);
        // A primary that restarts from a snapshot takes its replicas back in time too, under a new replication id.
        boolean running = survey.formerHistory().equals(last.history)
                && survey.age() >= look.answeredAt() - last.clock.whenItShows(found.writtenAt());
        return copied
                && (firm || !rules.contains(Rule.INHERIT_A_FIRM_PROMISE))
                && (inTime || !rules.contains(Rule.INHERIT_IN_TIME))
                && (running || !rules.contains(Rule.INHERIT_WITHOUT_RESTART));
    }

    /** A newcomer's wait may be shorter than the grace, so it covers nothing, and those who knew more add theirs. */
    private List<String> covered() {
        if (last == null && !belongs) {
            return List.of();
        }
        return Stream.concat(Stream.ofNullable(last).map(known -> known.witness), Stream.ofNullable(found))
                .flatMap(witness -> Stream.concat(
                        Stream.of(witness.epoch()), witness.covers().stream().limit(MAX_COVERED)))
                .distinct()
                .limit(2 * MAX_COVERED)
                .toList();
    }

    private ReplicaPromise firstPromise() {
        List<String> present = look.replicasAt(0);
        int size = Math.max(replicas(), present.size());
        if (size > 0 && present.size() == size) {
            // Nobody has read this epoch yet, so the promise is firm from the start.
            return new ReplicaPromise(size, present, now, now + timing.patience(), look.offset());
        }
        // A process that is cut off may still count on the last promise made at this address.
        long patience = same || belongs ? timing.patience() : Math.max(0, timing.patience() - survey.age());
        return held(new ReplicaPromise(size, present, now, now, look.offset()), patience);
    }

    private ReplicaPromise held(ReplicaPromise promise, long millis) {
        return promise.withUntil(now + millis).withFirmFrom(now + timing.freshness());
    }

    private int replicas() {
        int known = Math.max(
                found == null ? 0 : found.promise().size(),
                last == null ? 0 : last.witness.promise().size());
        // The authority may list replicas that are long gone, so its count is used only for want of a better one.
        boolean uninformed = (found == null && last == null) || look.eviction() == Eviction.UNKNOWN;
        return uninformed ? Math.max(known, survey.listedReplicas()) : known;
    }
}
