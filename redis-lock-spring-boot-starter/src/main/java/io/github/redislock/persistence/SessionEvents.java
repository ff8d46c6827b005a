package io.github.redislock.persistence;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventSource;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.FlushEntityEvent;
import org.hibernate.event.spi.FlushEntityEventListener;
import org.hibernate.event.spi.LoadEvent;
import org.hibernate.event.spi.LoadEventListener;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;

/** Passes Hibernate's loads and writes on. Nothing here changes an entity or sends a statement unless one is in doubt. */
final class SessionEvents implements LoadEventListener, PostLoadEventListener, FlushEntityEventListener {

    private static final Set<SessionFactoryImplementor> LISTENED_TO = Collections.newSetFromMap(new WeakHashMap<>());

    private SessionEvents() {}

    /** Not done at start-up, so that an application which never has a session open at a lock has no listener at all. */
    static synchronized void listenTo(SessionFactoryImplementor factory) {
        if (LISTENED_TO.add(factory)) {
            SessionEvents events = new SessionEvents();
            EventListenerRegistry registry = factory.getEventEngine().getListenerRegistry();
            // Writes first, so that no entity passes for unwritten because its write was not heard.
            registry.getEventListenerGroup(EventType.FLUSH_ENTITY).appendListener(events);
            registry.getEventListenerGroup(EventType.POST_LOAD).appendListener(events);
            registry.getEventListenerGroup(EventType.LOAD).appendListener(events);
        }
    }

    /** The other types of load are Hibernate's own. So is the one for a merge, where a new state would hide a conflict. */
    @Override
    public void onLoad(LoadEvent event, LoadType type) {
        EventSource session = event.getSession();
        if ((type == GET || type == LOAD)
                && event.getResult() != null
                && session.getLoadQueryInfluencers().getEnabledCascadingFetchProfile() == null) {
            Sessions.find(session).ifPresent(entities -> {
                if (!entities.found(event.getResult()) && type == GET) {
                    event.setResult(null);
                }
            });
        }
    }

    @Override
    public void onPostLoad(PostLoadEvent event) {
        EventSource session = event.getSession();
        EntityEntry entry =
                session == null ? null : session.getPersistenceContextInternal().getEntry(event.getEntity());
        if (entry != null) {
            ReadMark.of(entry)
                    .loaded(
                            entry,
                            event.getEntity(),
                            Sessions.find(session).map(EntitiesInDoubt::locks).orElse(0));
        }
    }

    /** This comes before any statement of the flush, so what the database has is not yet mixed with what that writes. */
    @Override
    public void onFlushEntity(FlushEntityEvent event) {
        EntityEntry entry = event.getEntityEntry();
        PendingWrite write = PendingWrite.of(event);
        if (write != null) {
            Sessions.find(event.getSession()).ifPresent(entities -> entities.check(write));
            ReadMark.of(entry).written = true;
        }
    }
}
