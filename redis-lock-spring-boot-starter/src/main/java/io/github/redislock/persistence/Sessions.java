package io.github.redislock.persistence;

import jakarta.persistence.EntityManager;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.hibernate.SessionEventListener;
import org.hibernate.event.spi.EventSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Finds Hibernate sessions, and remembers those that had entities when a lock was acquired until they close. */
final class Sessions {

    private static final Map<EventSource, EntitiesInDoubt> TRACKED = new ConcurrentHashMap<>();

    private Sessions() {}

    /** Returns the sessions that Spring has bound to this thread, for a transaction or for a web request. */
    static List<EventSource> bound() {
        List<EventSource> sessions = new ArrayList<>(0);
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof EntityManagerHolder holder) {
                EntityManager manager = holder.getEntityManager();
                if (manager.isOpen() && manager.getDelegate() instanceof EventSource session) {
                    sessions.add(session);
                }
            }
        }
        return sessions;
    }

    /** Returns the connections that those have now. It makes none of them get one. */
    static Stream<Connection> connections() {
        return bound().stream()
                .map(session -> session.getJdbcCoordinator().getLogicalConnection())
                .filter(connection -> connection.isPhysicallyConnected())
                .map(connection -> connection.getPhysicalConnection());
    }

    static List<EntitiesInDoubt> tracked() {
        return TRACKED.isEmpty()
                ? List.of()
                : bound().stream().flatMap(session -> find(session).stream()).toList();
    }

    static Optional<EntitiesInDoubt> find(EventSource session) {
        return TRACKED.isEmpty() ? Optional.empty() : Optional.ofNullable(TRACKED.get(session));
    }

    static EntitiesInDoubt track(EventSource session) {
        return TRACKED.computeIfAbsent(session, unused -> {
            session.addEventListeners(new SessionEventListener() {
                @Override
                public void end() {
                    TRACKED.remove(session);
                }
            });
            return new EntitiesInDoubt(session);
        });
    }
}
