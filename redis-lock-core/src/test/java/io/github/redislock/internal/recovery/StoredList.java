package io.github.redislock.internal.recovery;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A model of members.lua and leave.lua. The entries that the sorted set has for one name are kept together. */
final class StoredList {

    static final int NONE = -1;
    static final int UNANSWERED = 0;
    static final int ANSWERED = 1;

    static final class Entry {
        final String name;
        final long grace;
        final boolean wantsFullGrace;
        long heard = NONE;
        long acknowledged = NONE;
        long left = NONE;
        int called = NONE;

        private Entry(String name) {
            int space = name.indexOf(' ');
            this.name = name;
            this.wantsFullGrace = name.charAt(space - 1) == '!';
            this.grace = Long.parseLong(name, 0, wantsFullGrace ? space - 1 : space, 10);
        }
    }

    final List<Entry> entries = new ArrayList<>();
    long stamp;

    StoredList copy() {
        StoredList copy = new StoredList();
        copy.stamp = stamp;
        for (Entry entry : entries) {
            Entry twin = copy.entry(entry.name);
            twin.heard = entry.heard;
            twin.acknowledged = entry.acknowledged;
            twin.left = entry.left;
            twin.called = entry.called;
        }
        return copy;
    }

    Entry entry(String name) {
        for (Entry entry : entries) {
            if (entry.name.equals(name)) {
                return entry;
            }
        }
        Entry entry = new Entry(name);
        entries.add(entry);
        return entry;
    }

    boolean exists() {
        return stamp != 0 || entries.stream().anyMatch(e -> e.heard != NONE || e.left != NONE || e.called != NONE);
    }

    Set<String> names() {
        Set<String> names = new HashSet<>();
        for (Entry entry : entries) {
            if (entry.heard != NONE) {
                names.add(entry.name);
            }
        }
        return names;
    }

    boolean allHaveAnswered() {
        for (Entry entry : entries) {
            if (entry.called == UNANSWERED) {
                return false;
            }
        }
        return true;
    }

    List<String> unanswered() {
        return entries.stream()
                .filter(entry -> entry.called == UNANSWERED)
                .map(entry -> entry.name)
                .sorted()
                .limit(10)
                .toList();
    }

    void forgetTheRollCall() {
        entries.forEach(entry -> entry.called = NONE);
    }

    /** Keeps only the marks of those who have left. */
    void startAgain(long epoch) {
        entries.forEach(StoredList::strike);
        forgetTheRollCall();
        stamp = epoch;
    }

    static boolean enrol(Entry entry, long now) {
        boolean isNew = entry.heard == NONE;
        entry.acknowledged = Math.max(entry.acknowledged, 0);
        entry.heard = now;
        return isNew;
    }

    static void strike(Entry entry) {
        entry.heard = NONE;
        entry.acknowledged = NONE;
    }

    boolean strikeTheSilent(long now, long linger) {
        boolean any = false;
        for (Entry entry : entries) {
            if (entry.heard != NONE && entry.heard <= now - entry.grace - linger) {
                strike(entry);
                any = true;
            }
        }
        return any;
    }

    int acknowledgement(long version, Entry me, long now) {
        int result = 2;
        for (Entry entry : entries) {
            if (entry.acknowledged != NONE && entry.acknowledged < version && !entry.name.equals(me.name)) {
                if (entry.heard > now - Timing.GRACE) {
                    return 0;
                }
                result = 1;
            }
        }
        return result;
    }

    void leave(String name, SlotData.RecoveryRecord record, long now) {
        if (record.epoch == 0 || !exists()) {
            return;
        }
        Entry me = entry(name);
        strike(me);
        me.called = NONE;
        entries.forEach(entry -> entry.left = entry.left <= now - 2 * Timing.GRACE ? NONE : entry.left);
        me.left = now;
        record.version++;
    }
}
