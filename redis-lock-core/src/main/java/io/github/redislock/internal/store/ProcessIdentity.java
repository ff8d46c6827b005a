package io.github.redislock.internal.store;

import io.github.redislock.LockAdmin.Party;
import io.github.redislock.internal.concurrent.Identifiers;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How this process names itself: {@code rl1|application|pid@host|random}. An owner id adds a bar and a sequence
 * number, so operators can see who holds a lock at no extra cost.
 */
public final class ProcessIdentity {

    private static final Pattern PARTY = Pattern.compile("rl1\\|([^|]*)\\|(\\d{1,18})@([^|]*)\\|");

    /** No snapshot of a JVM is restored this soon after it was taken. */
    private static final long RESEED_MILLIS = 100;

    private final String application;
    private final AtomicLong sequence = new AtomicLong();
    private volatile long seededAt;
    private volatile String name;

    public ProcessIdentity(String applicationName) {
        this.application = applicationName.replaceAll("[|\\p{Cntrl}]", "_");
        this.name = newName();
    }

    /** Reads the process out of an owner id, or any other text that has its name. */
    public static Party party(String id) {
        Matcher match = PARTY.matcher(id);
        return match.find()
                ? new Party(match.group(1), match.group(3), Long.parseLong(match.group(2)))
                : new Party("unknown", "unknown", 0);
    }

    public String name() {
        return name;
    }

    /** Takes a new name, since this JVM may now be one of several copies of a snapshot. */
    public void renew() {
        name = newName();
    }

    /** The sequence keeps moving to a random number, so copies differ even if nothing told them that they are copies. */
    public String newOwner() {
        long now = System.currentTimeMillis();
        if (Math.abs(now - seededAt) > RESEED_MILLIS) {
            sequence.set(Identifiers.randomStart());
            seededAt = now;
        }
        return name + '|' + sequence.incrementAndGet();
    }

    private String newName() {
        return String.join(
                "|", "rl1", application, ManagementFactory.getRuntimeMXBean().getName(), Identifiers.random());
    }
}
