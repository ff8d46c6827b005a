package io.github.redislock.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.redislock.LockAdmin.Party;
import io.github.redislock.LockSettings;
import io.github.redislock.internal.engine.Kind;
import io.github.redislock.internal.transport.Identifiers;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How this process names itself in Redis: {@code rl1|application|pid@host|random}. An owner id adds a bar and a
 * sequence number, so operators can see who holds a lock at no extra cost.
 */
final class Identity {

    private static final Pattern PARTY = Pattern.compile("rl1\\|([^|]*)\\|(\\d{1,18})@([^|]*)\\|");

    /** No snapshot of a JVM is restored this soon after it was taken. */
    private static final long RESEED_MILLIS = 100;

    private record Naming(String name, String channel, Map<Kind, byte[]> queueEntries) {}

    final String channelPrefix;

    private final String application;
    private final AtomicLong sequence = new AtomicLong();
    private volatile long seededAt;
    private volatile Naming naming;

    Identity(LockSettings settings) {
        this.application = settings.applicationName().replace('|', '_');
        this.channelPrefix = settings.keyPrefix() + "wake:";
        this.naming = newNaming();
    }

    /** Takes a new name, since this JVM may now be one of several copies of a snapshot. */
    void renew() {
        naming = newNaming();
    }

    String channel() {
        return naming.channel();
    }

    /** The sequence keeps moving to a random number, so copies differ even if nothing told them that they are copies. */
    String newOwner() {
        long now = System.currentTimeMillis();
        if (Math.abs(now - seededAt) > RESEED_MILLIS) {
            sequence.set(Identifiers.randomStart());
            seededAt = now;
        }
        return naming.name() + '|' + sequence.incrementAndGet();
    }

    byte[] queueEntry(Kind kind) {
        return requireNonNull(naming.queueEntries().get(kind));
    }

    private Naming newNaming() {
        String name = String.join(
                "|", "rl1", application, ManagementFactory.getRuntimeMXBean().getName(), Identifiers.random());
        String channel = channelPrefix + name;
        return new Naming(
                name,
                channel,
                Map.of(
                        Kind.MUTEX,
                        ('m' + channel).getBytes(UTF_8),
                        Kind.SHARED,
                        ('r' + channel).getBytes(UTF_8),
                        Kind.SEMAPHORE,
                        ('p' + channel).getBytes(UTF_8)));
    }

    /** Reads the process out of an owner id or a queue entry. */
    static Party party(String id) {
        Matcher match = PARTY.matcher(id);
        return match.find()
                ? new Party(match.group(1), match.group(3), Long.parseLong(match.group(2)))
                : new Party("unknown", "unknown", 0);
    }
}
