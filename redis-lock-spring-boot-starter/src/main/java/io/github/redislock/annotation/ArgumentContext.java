package io.github.redislock.annotation;

import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.ConstructorResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeComparator;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.support.SimpleEvaluationContext;

/** What an expression sees in one call: the arguments as variables, and the beans. It can reach no types. */
@RequiredArgsConstructor
final class ArgumentContext implements EvaluationContext {

    /** Shared, because it caches what it finds by reflection. Nothing is ever set in it. */
    private static final EvaluationContext READ_ONLY = SimpleEvaluationContext.forReadOnlyDataBinding()
            .withInstanceMethods()
            .build();

    private final Parameters parameters;
    private final @Nullable Object[] arguments;

    @Override
    public @Nullable Object lookupVariable(String name) {
        Integer index = parameters.indexes().get(name);
        return index == null ? null : arguments[index];
    }

    @Override
    public BeanResolver getBeanResolver() {
        return new BeanFactoryResolver(parameters.beans());
    }

    @Override
    public TypedValue getRootObject() {
        return READ_ONLY.getRootObject();
    }

    @Override
    public List<PropertyAccessor> getPropertyAccessors() {
        return READ_ONLY.getPropertyAccessors();
    }

    @Override
    public List<ConstructorResolver> getConstructorResolvers() {
        return READ_ONLY.getConstructorResolvers();
    }

    @Override
    public List<MethodResolver> getMethodResolvers() {
        return READ_ONLY.getMethodResolvers();
    }

    @Override
    public TypeLocator getTypeLocator() {
        return READ_ONLY.getTypeLocator();
    }

    @Override
    public TypeConverter getTypeConverter() {
        return READ_ONLY.getTypeConverter();
    }

    @Override
    public TypeComparator getTypeComparator() {
        return READ_ONLY.getTypeComparator();
    }

    @Override
    public OperatorOverloader getOperatorOverloader() {
        return READ_ONLY.getOperatorOverloader();
    }

    @Override
    public boolean isAssignmentEnabled() {
        return READ_ONLY.isAssignmentEnabled();
    }

    @Override
    public void setVariable(String name, @Nullable Object value) {
        throw new UnsupportedOperationException("The arguments are read-only");
    }
}
