package io.github.redislock.persistence;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.FlushEvent;
import org.hibernate.event.spi.FlushEventListener;
import org.hibernate.event.spi.LoadEvent;
import org.hibernate.event.spi.LoadEventListener;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.event.spi.PreCollectionRemoveEvent;
import org.hibernate.event.spi.PreCollectionRemoveEventListener;
import org.hibernate.event.spi.PreCollectionUpdateEvent;
import org.hibernate.event.spi.PreCollectionUpdateEventListener;
import org.hibernate.event.spi.PreDeleteEvent;
import org.hibernate.event.spi.PreDeleteEventListener;
import org.hibernate.event.spi.PreUpdateEvent;
import org.hibernate.event.spi.PreUpdateEventListener;

/** Passes Hibernate's loads and writes to the {@link SessionFreshness} of their session, if it has one. */
final class SessionEvents
        implements LoadEventListener,
                PostLoadEventListener,
                PreUpdateEventListener,
                PreDeleteEventListener,
                PreCollectionUpdateEventListener,
                PreCollectionRemoveEventListener,
                FlushEventListener {

    private static final Set<SessionFactoryImplementor> LISTENED_TO = Collections.newSetFromMap(new WeakHashMap<>());

    private SessionEvents() {}

    /** Not done at start-up, so that an application which loads nothing before a lock has no listener at all. */
    static synchronized void listenTo(SessionFactoryImplementor factory) {
        if (LISTENED_TO.add(factory)) {
            SessionEvents events = new SessionEvents();
            EventListenerRegistry registry = factory.getEventEngine().getListenerRegistry();
            registry.getEventListenerGroup(EventType.LOAD).appendListener(events);
            registry.getEventListenerGroup(EventType.POST_LOAD).appendListener(events);
            registry.getEventListenerGroup(EventType.PRE_UPDATE).appendListener(events);
            registry.getEventListenerGroup(EventType.PRE_DELETE).appendListener(events);
            registry.getEventListenerGroup(EventType.PRE_COLLECTION_UPDATE).appendListener(events);
            registry.getEventListenerGroup(EventType.PRE_COLLECTION_REMOVE).appendListener(events);
            registry.getEventListenerGroup(EventType.FLUSH).appendListener(events);
        }
    }

    /** The other types of load happen while Hibernate is reading a result, when it must not be given more to read. */
    @Override
    public void onLoad(LoadEvent event, LoadType type) {
        if ((type == GET || type == LOAD) && event.getResult() != null) {
            Sessions.find(event.getSession()).ifPresent(session -> {
                if (!session.refresh(event.getResult()) && type == GET) {
                    event.setResult(null);
                }
            });
        }
    }

    @Override
    public void onPostLoad(PostLoadEvent event) {
        Sessions.find(event.getSession()).ifPresent(session -> session.loaded(event.getEntity()));
    }

    /** Not through the event's session, whose type differs between Hibernate 6 and 7. */
    @Override
    public boolean onPreUpdate(PreUpdateEvent event) {
        Sessions.tracked().forEach(session -> session.checkRow(event.getEntity()));
        return false;
    }

    @Override
    public boolean onPreDelete(PreDeleteEvent event) {
        Sessions.tracked().forEach(session -> session.checkRow(event.getEntity()));
        return false;
    }

    @Override
    public void onPreUpdateCollection(PreCollectionUpdateEvent event) {
        Sessions.find(event.getSession())
                .ifPresent(session -> session.checkCollection(event.getAffectedOwnerOrNull(), event.getCollection()));
    }

    @Override
    public void onPreRemoveCollection(PreCollectionRemoveEvent event) {
        Sessions.find(event.getSession())
                .ifPresent(session -> session.checkCollection(event.getAffectedOwnerOrNull(), event.getCollection()));
    }

    @Override
    public void onFlush(FlushEvent event) {
        Sessions.find(event.getSession()).ifPresent(SessionFreshness::checkReplacedCollections);
    }
}
