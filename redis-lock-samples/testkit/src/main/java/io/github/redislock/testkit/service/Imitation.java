package io.github.redislock.testkit.service;

import static java.util.stream.Collectors.joining;

import io.github.redislock.testkit.Io;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Threads;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Real servers behind a relay that answers as some product would. It speaks RESP2 only, and has no TLS, no passwords
 * and no replicas. A subclass says what it rests on, and what is a guess.
 */
public abstract class Imitation implements Service {

    private static final int MOST_TOGETHER = 200;

    static final String[] VOLATILE_LRU = {"maxmemory 200mb", "maxmemory-policy volatile-lru"};

    private final ServerSocket listener = RedisServer.listenOnFreePort();
    private final Set<Link> clients = ConcurrentHashMap.newKeySet();
    private final List<RedisServer> shards;
    private volatile boolean down;

    Imitation(int shards, String... settings) {
        this.shards =
                Stream.generate(() -> RedisServer.start(settings)).limit(shards).toList();
        // Nobody knows the port until the subclass has been constructed too.
        Threads.inThread(() -> {
            for (int number = 0; ; number++) {
                Link client = new Link(listener.accept());
                Session session = new Session(number, client, this.shards);
                clients.add(client);
                Threads.inThread(() -> serve(client, session));
            }
        });
    }

    abstract Reply answer(Command command, Session session) throws IOException;

    /** A proxy keeps its clients' connections while a server restarts. A server does not. */
    boolean isProxy() {
        return shards.size() > 1;
    }

    /** Gives each shard an equal range of slots. */
    int shardOf(String key) {
        return Slots.of(key) * shards.size() / Slots.COUNT;
    }

    /** Sends a command to the shard of its first key, without looking at the others. */
    final Reply forward(Command command, Session session) throws IOException {
        int shard = command.keys().stream().findFirst().map(this::shardOf).orElse(0);
        if (command.is("SUBSCRIBE")) {
            session.subscribe(shard, command, false);
            return Reply.NONE;
        } else if (command.is("UNSUBSCRIBE", "PING") && session.sendToSubscriptions(command)) {
            return Reply.NONE;
        } else if (command.is("SCRIPT LOAD")) {
            for (int other = 1; other < shards.size(); other++) {
                session.send(other, command).await();
            }
        }
        return command.is("SCAN") ? session.scan(command) : session.send(shard, command);
    }

    /** Does the same, and puts the prelude before a script. */
    final Reply forward(Command command, Session session, Prelude prelude) throws IOException {
        return prelude.unwrap(command, forward(prelude.wrap(command), session));
    }

    /** Subscribes on every shard, so that a script on any of them is heard. */
    final Reply subscribeEverywhere(Command command, Session session) throws IOException {
        for (int shard = shards.size() - 1; shard >= 0; shard--) {
            session.subscribe(shard, command, shard > 0);
        }
        return Reply.NONE;
    }

    @Override
    public final int port() {
        return listener.getLocalPort();
    }

    @Override
    public final List<RedisServer> shards() {
        return shards;
    }

    @Override
    public void restart(RedisServer shard, boolean fromSnapshot) {
        if (!isProxy()) {
            goDown();
        }
        Service.super.restart(shard, fromSnapshot);
        restarted(fromSnapshot);
        down = false;
    }

    /** Called after a restart, before a server takes connections again. */
    void restarted(boolean withData) {}

    @Override
    public void close() {
        Io.get(() -> {
            listener.close();
            return listener;
        });
        goDown();
        shards.forEach(RedisServer::close);
    }

    private void goDown() {
        down = true;
        clients.forEach(Link::close);
    }

    private Link serve(Link client, Session session) throws IOException {
        try (client;
                session) {
            while (!down) {
                // Commands that came together go on together. One by one, a large batch would time out.
                List<Reply> replies = new ArrayList<>();
                do {
                    Command command = client.readCommand();
                    replies.add(
                            command.is("HELLO 3")
                                    ? Reply.error("NOPROTO unsupported protocol version")
                                    : answer(command, session));
                } while (replies.size() < MOST_TOGETHER && client.hasMore());
                client.write(replies.stream().map(Reply::await).collect(joining()));
            }
        } finally {
            clients.remove(client);
        }
        return client;
    }
}
