package io.github.redislock.internal.recovery;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This process as a member of every primary's list. Its monitor guards the whole package, and nothing outside the
 * package is called while it is held, apart from what {@link PrimarySession#count} and {@link #setUnattended} are given.
 */
public final class Member {

    /** The names that a process knows, and whether they include everybody who may hold a lease. */
    record Copy(Set<String> names, boolean complete) {}

    /** The copy of a primary that has no slots left. Its members' leases may be on their way to another. */
    private record Retired(Copy copy, BitSet slots, long until) {}

    public final SlotSessions sessions = new SlotSessions();

    /** As the list has it: the grace, an exclamation mark if it wants that in full, a space, and the process's name. */
    public final String name;

    final long grace;
    final boolean assumesNewRedis;
    final List<PrimarySession> primaries = new ArrayList<>();
    private final List<Retired> retired = new ArrayList<>();
    private final Set<Rule> rules;
    private volatile Predicate<BitSet> holdsUnattended = slots -> false;

    public Member(String process, long grace, boolean fullGrace, boolean assumesNewRedis) {
        this(process, grace, fullGrace, assumesNewRedis, EnumSet.allOf(Rule.class));
    }

    Member(String process, long grace, boolean fullGrace, boolean assumesNewRedis, Set<Rule> rules) {
        this.name = grace + (fullGrace ? "! " : " ") + process;
        this.grace = grace;
        this.assumesNewRedis = assumesNewRedis;
        this.rules = rules;
    }

    /**
     * Begins a session with one more primary.
     *
     * @param predecessor the session with whichever primary had its slots before, if this process knew one
     */
    public synchronized PrimarySession addPrimary(@Nullable PrimarySession predecessor) {
        PrimarySession session = new PrimarySession(this, predecessor);
        primaries.add(session);
        return session;
    }

    /** Says how to tell whether this process has a lock that needs no session in some slots. */
    public void setUnattended(Predicate<BitSet> holdsAny) {
        holdsUnattended = holdsAny;
    }

    boolean holdsUnattended(BitSet slots) {
        return !slots.isEmpty() && holdsUnattended.test(slots);
    }

    /** Ends the session with a primary that has given all its slots away. */
    public synchronized void retire(PrimarySession session, long now) {
        Copy last = session.copy(now);
        long longest = last.names().stream().mapToLong(Member::graceOf).max().orElse(grace);
        retired.add(new Retired(last, session.everNamed(), now + longest + Timing.BELIEF));
        primaries.remove(session);
        session.close();
    }

    /** Ends every lease of this process. It may then take its name off the lists. */
    public synchronized void close() {
        primaries.forEach(PrimarySession::close);
        sessions.endAll();
    }

    /**
     * Rule 2 on a Cluster: a lease may have come from any primary, so a copy is complete only if it is so for all. A
     * process with no session in a called slot may never have known the primary that had it.
     */
    Copy copy(PrimarySession answering, BitSet called, long now) {
        retired.removeIf(old -> now >= old.until());
        List<Copy> copies = new ArrayList<>();
        if (follows(Rule.COPY_COVERS_ALL_PRIMARIES)) {
            primaries.forEach(primary -> copies.add(primary.copy(now)));
            retired.forEach(old -> copies.add(old.copy()));
        } else {
            copies.add(answering.copy(now));
        }
        boolean knewTheSlots = Slots.without(called, sessions.lastingPast(now)).isEmpty()
                || !follows(Rule.COPY_COVERS_THE_CALLED_SLOTS);
        Set<String> names = new HashSet<>();
        copies.forEach(copy -> names.addAll(copy.names()));
        return new Copy(names, knewTheSlots && copies.stream().allMatch(Copy::complete));
    }

    /**
     * These slots are open, so whoever holds a lease in them is on their primary's list. A retired copy is dropped as
     * soon as that is so for all its slots, because it never learns who has left, and a roll call would wait for them.
     */
    void seenOpen(BitSet slots) {
        retired.replaceAll(old -> new Retired(old.copy(), Slots.without(old.slots(), slots), old.until()));
        retired.removeIf(old -> old.slots().isEmpty());
    }

    /** Returns an instant past which a session lasts only if it was extended within the shortest grace. */
    long recently(long now) {
        return now + grace - Timing.GRACE;
    }

    boolean follows(Rule rule) {
        return rules.contains(rule);
    }

    private static long graceOf(String name) {
        return Long.parseLong(name.substring(0, name.indexOf(' ')).replace("!", ""));
    }
}
