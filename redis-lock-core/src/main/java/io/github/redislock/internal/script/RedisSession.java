package io.github.redislock.internal.script;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** This process on the Redis side: its name, its transport, and the journal of what it holds there. */
final class RedisSession implements Transport.Events {

    final String process;
    final Journal journal;
    final Replayer replayer;
    final Transport transport;

    private final KeyNames names;
    private final StoreEvents events;

    RedisSession(
            Transport.Factory transports,
            Scheduler scheduler,
            Protocol mutex,
            KeyNames names,
            String process,
            String channel,
            StoreEvents events) {
        this.names = names;
        this.events = events;
        this.journal = new Journal(scheduler);
        this.replayer = new Replayer(journal, mutex, names, process + '|', events);
        this.process = process;
        this.transport = transports.open(new Transport.Needs(scheduler, LockScript::source, process, channel, this));
    }

    /** Notes the leases that a request has won, and returns their session. */
    Session granted(Take request, int slot, int leases, long firstToken, long sentAt) {
        Session session = transport.sessionIn(slot)::getAsLong;
        long until = sentAt + MILLISECONDS.toNanos(request.leaseMillis());
        for (String owner : request.owners(leases)) {
            journal.granted(new Journal.Held(
                    new LeaseId(request.key(), request.mode(), owner), null, session, firstToken, until));
        }
        return session;
    }

    /** A message is 'w' (it may be free), 'l' (it was taken from you) or 'g' (it is yours), and ends with the Redis key. */
    @Override
    public void message(byte[] message) {
        if (message.length > 1 && message[0] == 'g') {
            grantedByMessage(message);
        } else if (message.length > 1) {
            nameFrom(message, 1).ifPresent(message[0] == 'l' ? events::mayBeLost : events::mayBeFree);
        }
    }

    @Override
    public void subscribed() {
        events.anyMayBeFree();
    }

    @Override
    public void replay(Transport.ReplayTarget target) {
        replayer.replay(target);
    }

    @Override
    public boolean holdsUnattended(BitSet slots) {
        return journal.holdsUnattended(key -> slots.get(names.of(key).slot()));
    }

    @Override
    public void flushed() {
        events.anyMayBeLost();
    }

    @Override
    public void recoveryBegan(String cause) {
        events.recoveryBegan(cause);
    }

    @Override
    public void recoveryEnded(Duration length, List<String> absent) {
        events.recoveryEnded(
                length,
                absent.stream().map(name -> ProcessIdentity.party(name + '|')).toList());
    }

    /** Between them come the epoch, the first token and the owner, each ended by a line break. */
    private void grantedByMessage(byte[] message) {
        String[] fields = new String(message, 1, message.length - 1, ISO_8859_1).split("\n", 4);
        if (fields.length < 4) {
            return;
        }
        long epoch = Long.parseLong(fields[0]);
        long token = Long.parseLong(fields[1]);
        String owner = new String(fields[2].getBytes(ISO_8859_1), UTF_8);
        nameFrom(message, message.length - fields[3].length())
                .ifPresent(key -> events.granted(key, owner, (request, sentAt) -> {
                    int slot = names.of(key).slot();
                    return transport.ifGrantCounts(
                            slot,
                            epoch,
                            sentAt,
                            () -> new AcquireResult.Granted(
                                    1, token, 0, granted(request, slot, 1, token, sentAt), sentAt));
                }));
    }

    private Optional<String> nameFrom(byte[] message, int start) {
        return names.nameIn(Arrays.copyOfRange(message, start, message.length));
    }
}
