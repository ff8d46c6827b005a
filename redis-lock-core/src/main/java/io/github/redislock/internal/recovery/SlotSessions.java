package io.github.redislock.internal.recovery;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * This process's session in each hash slot. A lease counts only within the session in which it was granted. Sessions go
 * by slot because a lease follows its slot to another primary. They are read without a lock.
 */
public final class SlotSessions {

    /** The slots whose sessions began together, and end together. */
    private record Group(long id, long endsAt, BitSet slots) {}

    private volatile List<Group> groups = List.of();
    private long lastId;

    /** Returns what names the slot's latest session, or zero. */
    public long idOf(int slot) {
        Group group = find(slot);
        return group == null ? 0 : group.id();
    }

    /** Returns when that session ends, as things stand. Once that has passed, it never moves again. */
    public long endsAt(int slot, long id) {
        Group group = find(slot);
        return group == null || group.id() != id ? 0 : group.endsAt();
    }

    /** Extends the sessions that are still going on, and begins one in the other slots. */
    void extend(BitSet slots, long now, long until) {
        List<Group> next = new ArrayList<>();
        BitSet rest = slots;
        for (Group group : groups) {
            if (now < group.endsAt()) {
                add(next, group.id(), Math.max(until, group.endsAt()), Slots.both(group.slots(), slots));
                add(next, group.id(), group.endsAt(), Slots.without(group.slots(), slots));
                rest = Slots.without(rest, group.slots());
            }
        }
        add(next, ++lastId, until, rest);
        groups = next;
    }

    void end(BitSet slots) {
        List<Group> next = new ArrayList<>();
        groups.forEach(group -> add(next, group.id(), group.endsAt(), Slots.without(group.slots(), slots)));
        groups = next;
    }

    void endAll() {
        groups = List.of();
    }

    /** Returns the slots whose sessions end after that instant. */
    BitSet lastingPast(long instant) {
        BitSet slots = Slots.NONE;
        for (Group group : groups) {
            slots = group.endsAt() > instant ? Slots.either(slots, group.slots()) : slots;
        }
        return slots;
    }

    private @Nullable Group find(int slot) {
        for (Group group : groups) {
            if (group.slots().get(slot)) {
                return group;
            }
        }
        return null;
    }

    private static void add(List<Group> groups, long id, long endsAt, BitSet slots) {
        if (slots.isEmpty()) {
            return;
        }
        for (int i = 0; i < groups.size(); i++) {
            if (groups.get(i).id() == id && groups.get(i).endsAt() == endsAt) {
                groups.set(i, new Group(id, endsAt, Slots.either(groups.get(i).slots(), slots)));
                return;
            }
        }
        groups.add(new Group(id, endsAt, slots));
    }
}
