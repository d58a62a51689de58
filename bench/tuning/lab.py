import sys, itertools as it, math, collections as co
SP=["sparse 3-D stencil","sparse banded","sparse uniform random","sparse power-law"]
PEER=dict(zip(SP+[s+" in f64" for s in SP],[450,429,1135,1093,751,715,1664,1677]))
G={}
def add(cls,cases,envs): G[cls+"/"+cases[0]]=(cls,cases,envs)
geo=[(256,1024),(256,1280),(256,1536),(512,1024),(512,1536),(512,2048),(128,1024),(1024,2048)]
sp=[f"STREAM={s} SPARSE_GROUP={g} SPARSE_RESIDENT={r} X=0" for s in (0,1,2) for g,r in geo]
sp+=[f"STREAM={s} SPARSE_GROUP={g} SPARSE_RESIDENT={r} X={x}" for s,x in((3,0),(1,3)) for g,r in [(256,1024),(256,1536),(512,1536),(512,2048)]]
add("_4",SP,sp); add("_8",[s+" in f64" for s in SP],sp)
def so(ah,geo): return [f"AHEAD={a} GROUP={g} ROUNDS={n} RESIDENT={r} TILES={t}" for a in ah for g,n,r in geo for t in (2,4,8)]
wide=[(256,8,1024),(256,12,768),(256,16,512),(256,16,768),(256,18,512)]
add("_40",["sort"],so((0,1),[(256,16,768),(256,16,1024),(512,8,1024),(512,12,1024),(256,24,512)]))
add("_80",["sort in f64"],so((0,1),wide)); add("_44",["sort by key, with i32 values"],so((0,1,2,3),wide))
sc=[f"PLENTY={p} LOADS={l}" for p in (2048,8192,32768,131072,524288) for l in (2,4,8)]
add("_4",["prefix sum"],sc); add("_8",["prefix sum in f64"],sc)
add("_2",["select half"],[f"PLENTY={p} LOADS={l} WIDTH={w}" for p in (8192,131072) for l in (4,8) for w in (1,2,4,8)])
add("_0",["R:1024,1024,1"],[f"STEP={s} SMALL_GROUP={g}" for s in (64,128,256) for g in (64,128,256)])
add("_0",["R:16777216,8,0"],[f"LEAST={l}" for l in (1,2)])
EXTRA=["D:1024,1024,1|","R:1024,1024,1|SMALL=0","D:16777216,8,0|","R:2048,2048,1|","R:2048,2048,1|SMALL=0","D:2048,2048,1|"]
if sys.argv[1]=="list":
    for cls,cases,envs in G.values():
        for c in cases:
            for e in envs: print(f"{c}|{e}")
    print("\n".join(EXTRA))
else:
    T={}
    for l in open(sys.argv[2]):
        c,e,t,ok=l.strip().split("|")
        if ok=="ok": T[c,e]=float(t)
    for cls,cases,envs in G.values():
        def cost(e):
            r=[T.get((c,e),1e9)/PEER.get(c,1) for c in cases]
            return sum(math.log(x)+(3*math.log(x) if x>1 and c in PEER else 0) for x,c in zip(r,cases))
        e=min(envs,key=cost)
        if (cases[0],e) not in T: continue
        print("#",cases[0],e,[T.get((c,e)) for c in cases])
        for s in e.split():
            k,v=s.split("="); print(f"export LAB_{k}{'_0' if k=='WIDTH' else cls}={v}")
