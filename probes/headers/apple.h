/* Stands for Apple's frameworks where there is no SDK. Only NSObject has its real ivars here: a subclass of any
   other class is refused. */
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FOUNDATION_EXTERN extern "C"
#else
#define FOUNDATION_EXTERN extern
#endif
#define FOUNDATION_EXPORT FOUNDATION_EXTERN
#define UIKIT_EXTERN FOUNDATION_EXTERN
#define NS_INLINE static inline
#define NS_ASSUME_NONNULL_BEGIN _Pragma("clang assume_nonnull begin")
#define NS_ASSUME_NONNULL_END _Pragma("clang assume_nonnull end")
#define NS_ENUM(type, name) enum name : type name; enum name : type
#define NS_CLOSED_ENUM NS_ENUM
#ifdef __cplusplus
#define NS_OPTIONS(type, name) type name; enum : type
#else
#define NS_OPTIONS NS_ENUM
#endif
#define NS_ROOT_CLASS __attribute__((objc_root_class))
{% for name in empty_macros -%}
#define {{ name }}
{% endfor %}
#if __OBJC_BOOL_IS_BOOL
typedef bool BOOL;
#else
typedef signed char BOOL;
#endif
#define YES __objc_yes
#define NO __objc_no
#ifdef __cplusplus
#define nil __null
#else
#define nil ((void *)0)
#endif
#define Nil nil

#if __LP64__
typedef long NSInteger;
typedef unsigned long NSUInteger;
typedef double CGFloat;
#else
typedef int NSInteger;
typedef unsigned int NSUInteger;
typedef float CGFloat;
#endif
typedef double NSTimeInterval;
typedef unsigned short unichar;
typedef struct _NSRange { NSUInteger location, length; } NSRange;
typedef struct CGPoint { CGFloat x, y; } CGPoint;
typedef struct CGSize { CGFloat width, height; } CGSize;
typedef struct CGRect { CGPoint origin; CGSize size; } CGRect;
typedef struct _NSZone NSZone;
typedef struct objc_ivar *Ivar;
typedef const void *CFTypeRef;
typedef void (^dispatch_block_t)(void);

@class NSString;
@protocol NSObject
@property(readonly) NSUInteger hash;
@property(readonly, copy) NSString *description;
- (Class)class;
- (BOOL)isEqual:(id)object;
- (BOOL)isKindOfClass:(Class)kind;
- (BOOL)respondsToSelector:(SEL)selector;
@end
@protocol NSCopying @end
@protocol NSMutableCopying @end
@protocol NSCoding @end
@protocol NSSecureCoding @end

NS_ROOT_CLASS
@interface NSObject <NSObject> {
    Class isa;
}
+ (instancetype)alloc;
+ (instancetype)new;
+ (Class)class;
- (instancetype)init;
- (id)copy;
- (id)mutableCopy;
- (void)dealloc;
@end

@interface NSString : NSObject
@property(readonly) NSUInteger length;
@property(readonly) const char *UTF8String;
+ (instancetype)stringWithFormat:(NSString *)format, ...;
+ (instancetype)stringWithUTF8String:(const char *)text;
@end
@interface NSNumber : NSObject
{% for (name, type_name) in numbers -%}
+ (NSNumber *)numberWith{{ name }}:({{ type_name }})value;
{% endfor -%}
@property(readonly) int intValue;
@property(readonly) NSInteger integerValue;
@property(readonly) double doubleValue;
@property(readonly) BOOL boolValue;
@end
@interface NSArray<__covariant T> : NSObject
@property(readonly) NSUInteger count;
@property(readonly) T firstObject;
@property(readonly) T lastObject;
+ (instancetype)array;
+ (instancetype)arrayWithObjects:(const T[])objects count:(NSUInteger)count;
- (T)objectAtIndexedSubscript:(NSUInteger)index;
@end
@interface NSMutableArray<T> : NSArray<T>
- (void)addObject:(T)object;
- (void)setObject:(T)object atIndexedSubscript:(NSUInteger)index;
@end
@interface NSDictionary<__covariant K, __covariant T> : NSObject
@property(readonly) NSUInteger count;
+ (instancetype)dictionary;
+ (instancetype)dictionaryWithObjects:(const T[])objects forKeys:(const K[])keys count:(NSUInteger)count;
- (T)objectForKeyedSubscript:(K)key;
@end
@interface NSMutableDictionary<K, T> : NSDictionary<K, T>
- (void)setObject:(T)object forKeyedSubscript:(K)key;
@end
@interface NSSet<__covariant T> : NSObject @end
@interface NSMutableSet<T> : NSSet<T> @end
@interface NSMutableString : NSString @end
{% for name in classes -%}
@interface {{ name }} : NSObject @end
{% endfor %}
FOUNDATION_EXTERN void NSLog(NSString *format, ...);
FOUNDATION_EXTERN NSString *NSStringFromClass(Class kind);
FOUNDATION_EXTERN Class objc_getClass(const char *name);
FOUNDATION_EXTERN Class object_getClass(id object);
FOUNDATION_EXTERN const char *class_getName(Class kind);
FOUNDATION_EXTERN size_t class_getInstanceSize(Class kind);
FOUNDATION_EXTERN id class_createInstance(Class kind, size_t extra);
FOUNDATION_EXTERN Ivar class_getInstanceVariable(Class kind, const char *name);
FOUNDATION_EXTERN Ivar *class_copyIvarList(Class kind, unsigned *count);
FOUNDATION_EXTERN const char *ivar_getName(Ivar ivar);
FOUNDATION_EXTERN const char *ivar_getTypeEncoding(Ivar ivar);
FOUNDATION_EXTERN ptrdiff_t ivar_getOffset(Ivar ivar);
FOUNDATION_EXTERN size_t malloc_size(const void *block);
FOUNDATION_EXTERN void *malloc(size_t size);
FOUNDATION_EXTERN void *calloc(size_t count, size_t size);
FOUNDATION_EXTERN void free(void *block);
FOUNDATION_EXTERN int printf(const char *format, ...);
